"""A figure of raw and filtered traces against depth."""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from shearcast.cpt.chain import median_filter
from shearcast.cpt.device import Device
from shearcast.cpt.logs import Log
from shearcast.errors import ShearcastError
from shearcast.files import write_whole
from shearcast.model import Array

_TITLES = ("Tip resistance [N]", "Side pressure [N]")
_MOST_POINTS = 4000
_MOST_NAMED = 10  # there are ten colours
_UNDATED = {"png": {}, "pdf": {"CreationDate": None}}


class Traces:
    """Takes one log at a time, so that only what can be seen of each stays in memory."""

    def __init__(self, device: Device, path: Path) -> None:
        self.device, self.path, self.format = device, path, path.suffix.lower().lstrip(".")
        if self.format not in _UNDATED:
            raise ShearcastError(f"Cannot draw {path}: name a .png or .pdf file.")
        self.figure = Figure(figsize=(9, 7), layout="constrained")
        self.panels = self.figure.subplots(1, 2, sharey=True)
        self.sources: list[str] = []

    def add(self, log: Log) -> None:
        depth, colour = self.device.depth_mm(log.steps), f"C{len(self.sources) % _MOST_NAMED}"
        self.sources.append(log.source)
        for panel, sensor, volts in zip(self.panels, self.device.sensors.values(), log.volts, strict=True):
            raw = sensor.newtons(volts)
            filtered = median_filter(raw, self.device.filter_order)
            centres = depth[self.device.filter_reach[0] :][: len(filtered)]
            panel.plot(*_thinned(raw, depth), color=colour, linewidth=0.5, alpha=0.3, zorder=1)
            panel.plot(*_thinned(filtered, centres), color=colour, linewidth=1.3, zorder=2)

    def save(self) -> None:
        for panel, title in zip(self.panels, _TITLES, strict=True):
            panel.axhspan(*self.device.window_mm, color="0.9", zorder=0)
            panel.set_xlabel(title)
            panel.grid(color="0.85", linewidth=0.5)
        self.panels[0].set_ylabel("Depth [mm]")
        self.panels[0].invert_yaxis()
        order = self.device.filter_order
        self.figure.suptitle(
            f"Faint: raw. Solid: median of {order} samples. Shaded: the window.", fontsize=11
        )
        if len(self.sources) <= _MOST_NAMED:
            names = [source.replace("$", r"\$") for source in self.sources]
            self.figure.legend(
                self.panels[0].lines[1::2], names, loc="outside lower center", ncols=2, frameon=False
            )
        image = io.BytesIO()
        self.figure.savefig(image, format=self.format, dpi=130, metadata=_UNDATED[self.format])
        write_whole(self.path, image.getvalue())


def _thinned(values: Array, depth: Array) -> tuple[Array, Array]:
    """The least and the largest of each short run, so that no spike is lost."""
    if len(values) <= _MOST_POINTS:
        return values, depth
    starts = np.linspace(0, len(values), _MOST_POINTS // 2, endpoint=False, dtype=int)
    ends = np.column_stack([np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)])
    return ends.ravel(), depth[starts].repeat(2)
