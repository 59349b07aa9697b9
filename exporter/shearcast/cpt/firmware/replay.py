"""A site replayed to the running firmware, and its report compared with the host's answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shearcast.conformance.runners import BrokenArtifact
from shearcast.cpt import chain
from shearcast.cpt.device import Device
from shearcast.cpt.firmware.chain_check import as_log, compare_forces, probe_steps
from shearcast.cpt.firmware.qemu import Terminal
from shearcast.cpt.firmware.sources import input_places, overload_counts
from shearcast.cpt.logs import Log
from shearcast.cpt.quantities import DENSITY, FORCES, NORMAL_STRESS, STRENGTH, WATER, Quantity
from shearcast.cpt.sites import Site
from shearcast.cpt.strength import output_places, shear_strength
from shearcast.errors import ShearcastError
from shearcast.model import TOLERANCE, Array, Model, Status
from shearcast.model.sampling import in_domain

COMMANDS = {WATER: "water", DENSITY: "density", NORMAL_STRESS: "stress"}
_STATUS_WORDS = {Status.OK: "in range", Status.OUTSIDE: "OUTSIDE", Status.REFUSED: "REFUSED"}
_HALF_A_DIGIT = 0.0005
_LARGEST_PRINTED = 2e6


class NoResult(BrokenArtifact):
    """The firmware ended a penetration with a fault."""


@dataclass(frozen=True, eq=False)
class Visit:
    logs: Sequence[Log]
    typed: dict[Quantity, float]
    """What the operator enters: WATER, DENSITY and NORMAL_STRESS."""


@dataclass(frozen=True)
class Replayed:
    transcript: list[str]
    counts_apart: float
    """The larger difference between the firmware's forces and the host's, in ADC counts."""


def replay(terminal: Terminal, visit: Visit, model: Model, device: Device) -> Replayed:
    """Raises BrokenArtifact if the firmware's last report is not what the host makes of the same site."""
    host = Site("", np.array([chain.measure(log, device) for log in visit.logs]))
    typed = {quantity: _typed(value) for quantity, value in visit.typed.items()}
    transcript = []
    for command in ["new", *(f"{COMMANDS[quantity]} {text}" for quantity, text in typed.items())]:
        transcript += [f"> {command}", *terminal.send(command)]
    for log in visit.logs:
        answer = terminal.replay(_samples(log, device))
        transcript += [f"> measure ({log.source})", *answer]
        if faults := [line for line in answer if line.startswith(("FAULT", "error"))]:
            raise NoResult(f"For {log.source} the firmware says: {faults[0]}.")
    report = {name: rest for name, _, rest in (line.partition(" ") for line in answer)}
    forces = np.array([(_numbers(report.get(force.heading, "")) or [np.nan])[0] for force in FORCES])
    counts_apart = compare_forces(forces, host.forces, device, visit.logs[-1].source)
    # The model is judged on the inputs that the chip had, so that an ADC count cannot hide an error in it.
    given = {quantity: float(text) for quantity, text in typed.items()} | dict(
        zip(FORCES, forces, strict=True)
    )
    _compare_prediction(report, given, model)
    return Replayed(transcript, counts_apart)


def probe_visits(model: Model, device: Device) -> Iterator[Visit]:
    """Generated sites: in the training range, with repeats; then outside it; then far outside."""
    rng, steps = np.random.default_rng(0), probe_steps(device)
    ranges = {
        q: (model.inputs[place].low, model.inputs[place].high) for q, place in input_places(model).items()
    }
    for shares in [(0.3, 0.31, 0.33), (0.7,), (1.1,), (4.0,)]:
        logs = []
        for share in shares:
            values = {quantity: low + share * (high - low) for quantity, (low, high) in ranges.items()}
            columns = [steps]
            for force, sensor in zip(FORCES, device.sensors.values(), strict=True):
                level = device.counts(np.array(sensor.volts(values.get(force, 0))))
                noisy = level + rng.integers(-3, 4, len(steps))
                columns.append(noisy.clip(1, overload_counts(sensor, device) - 1))
            logs.append(
                as_log(
                    f"a generated penetration at {share:.0%} of the range", np.column_stack(columns), device
                )
            )
        oven = {quantity: max(values[quantity], 0) for quantity in (WATER, DENSITY) if quantity in values}
        yield Visit(logs, oven | {NORMAL_STRESS: 150})


def _typed(value: float) -> str:
    return f"{value:.6f}"[:8].rstrip("0").rstrip(".")


def _samples(log: Log, device: Device) -> Array:
    """What the board would have given: whole steps from the ground down, and counts."""
    if (log.steps != log.steps.round()).any():
        raise ShearcastError(
            f"{log.source} has steps that are not whole numbers, which no motor's counter gives."
        )
    return np.column_stack([log.steps.astype(int), *map(device.counts, log.volts)])[log.steps >= 0]


def _numbers(text: str) -> list[float]:
    return [
        np.inf if word == "overflow" else float(word) for word in re.findall(r"-?\d+\.\d{3}|overflow", text)
    ]


def _compare_prediction(report: dict[str, str], given: dict[Quantity, float], model: Model) -> None:
    places = input_places(model)
    row = np.array([[given[quantity] for quantity in sorted(places, key=places.__getitem__)]])
    prediction, said = model.evaluate(row), report.get("status", "nothing")
    status = Status(prediction.status[0])
    if said.startswith(_STATUS_WORDS[Status.REFUSED]) and not in_domain(model, row)[0]:
        status = Status.REFUSED  # as the contract allows
    where = ", ".join(f"{quantity.heading}={value:g}" for quantity, value in given.items())
    if not said.startswith(_STATUS_WORDS[status]):
        raise BrokenArtifact(f'At {where}, its status is "{said}" but should be "{_STATUS_WORDS[status]}".')

    def require(quantity: Quantity, expected: list[float], allowed: float) -> None:
        printed = _numbers(report.get(quantity.heading, ""))
        wanted = [value if abs(value) < _LARGEST_PRINTED else np.inf for value in expected]
        if status == Status.REFUSED or np.isnan(expected).any():
            wanted = []
        if len(printed) != len(wanted) or not np.allclose(
            printed, wanted, TOLERANCE, allowed + _HALF_A_DIGIT
        ):
            raise BrokenArtifact(f"At {where}, its {quantity.heading} is {printed} but should be {wanted}.")

    values, allowed = prediction.values[0], model.allowed_error(prediction.values)[0]
    outputs = output_places(model)
    for quantity, place in outputs.items():
        interval = model.outputs[place].interval
        bounds, gain = (interval.bounds(values[place]), interval.upper_gain) if interval else ((), 1)
        require(quantity, [float(value) for value in (values[place], *bounds)], allowed[place] * max(gain, 1))
    if (stress := given.get(NORMAL_STRESS)) is not None:
        both = list(outputs.values())
        cohesion, angle = np.column_stack([values[both], values[both] + allowed[both]])
        strength, furthest = shear_strength(cohesion, angle, stress)
        require(STRENGTH, [float(strength), stress], float(np.fmax(furthest - strength, 0)))
