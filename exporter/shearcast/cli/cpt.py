"""`shearcast cpt`: from a penetrometer's logs to its firmware."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import shearcast

if TYPE_CHECKING:
    from shearcast.conformance.verdict import Verdict

pitch_option = click.option(
    "--pitch", "pitch_mm", type=float, metavar="MM", help="The screw's travel in a turn."
)
steps_option = click.option("--steps-per-turn", type=int, metavar="N", help="The motor's steps in a turn.")
units_option = click.option(
    "--units",
    "unit",
    type=click.Choice(["volts", "counts"]),
    help="Of the sensor columns whose headings state none.",
)
csv_option = click.option(
    "-o", "--output", metavar="FILE", help="CSV file to write. [default: standard output]"
)
logs_argument = click.argument("logs", metavar="LOG...", nargs=-1, required=True)


class _Amount(click.ParamType):
    """Unlike click's FloatRange, it refuses NaN."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = click.FLOAT.convert(value, param, ctx)
        return number if 0 <= number <= 99_999 else self.fail(f"{value} is not from 0 to 99999.", param, ctx)


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder)
def cpt() -> None:
    """Go from a cone penetrometer's logs to its firmware."""


@cpt.command()
@click.argument("loads", metavar="[LOADS]...", nargs=-1)
@click.option(
    "-o", "--output", default="device.toml", show_default=True, metavar="FILE", help="The device file."
)
@pitch_option
@steps_option
@click.option("--stroke", "stroke_mm", type=float, metavar="MM", help="The depth to drive to. [default: 150]")
@click.option("--window", "window_mm", type=(float, float), metavar="MM MM", help="[default: 100 120]")
@click.option("--filter-order", type=int, metavar="N", help="Samples in the median. [default: 20]")
@click.option("--adc-volts", "adc_full_scale_V", type=float, metavar="V", help="Full scale. [default: 3.3]")
@click.option(
    "--adc-counts", "adc_full_scale_counts", type=int, metavar="N", help="Full scale. [default: 4095]"
)
@units_option
def calibrate(loads: Sequence[str], output: str, unit: str | None, **settings: Any) -> None:
    """Fit each sensor's line, and write the device file.

    LOADS has the columns load_N, and load_cell_V or film_V or both (or load_cell_counts and film_counts).
    If the device file exists, its other settings are kept.
    """
    from shearcast.cli.console import say, show_table
    from shearcast.cpt import calibration
    from shearcast.cpt.device import load_device
    from shearcast.files import write_whole
    from shearcast.tables import read_table

    earlier = load_device(output if Path(output).is_file() else None, **settings)
    tables = [read_table(path) for path in loads]
    device, fits = calibration.calibrate(tables, earlier, unit)
    write_whole(output, device.dumps())
    if fits:
        show_table(
            ["Sensor", "Readings", "Loads [N]", "Slope [V/N]", "Offset [V]", "R2", "Worst residual"],
            (
                [
                    fit.sensor,
                    f"{len(fit.loads):,}",
                    f"{fit.loads.min():g} to {fit.loads.max():g}",
                    f"{fit.line.slope:.5g}",
                    f"{fit.line.intercept:.5g}",
                    f"{fit.line.r2:.4f}",
                    f"{fit.worst_newtons:.1f} N ({fit.worst_place})",
                ]
                for fit in fits
            ),
        )
    _remark([*(note for table in tables for note in table.notes), *device.cautions()])
    if device.pitch_mm is None or device.steps_per_turn is None:
        _remark([f"Add pitch_mm and steps_per_turn to {output}: depth needs them, and they have no default."])
    say(f"{'Updated' if earlier.source else 'Wrote'} {output}.")


@cpt.command()
@logs_argument
@click.option("--device", "device_file", metavar="FILE", help="From calibrate. [default: the paper's device]")
@pitch_option
@steps_option
@units_option
@click.option(
    "--average", is_flag=True, help="A row for each site: the mean of its repeats, and their spread."
)
@click.option(
    "--site-from",
    type=click.Choice(["prefix", "folder", "name"]),
    help="A log's site: S7 for S7_2.csv, for S7/2.csv or for S7.csv. Implies --average. [default: prefix]",
)
@click.option("--lab", metavar="FILE", help="Join this table, with a row for each site, for training.")
@click.option("--shear", metavar="FILE", help="Join c and phi, fitted to these direct-shear points.")
@click.option(
    "--plot", metavar="FILE", help="Draw the traces in this .png or .pdf, even if a log is refused."
)
@csv_option
def features(
    logs: Sequence[str],
    device_file: str | None,
    unit: str | None,
    average: bool,
    site_from: str | None,
    lab: str | None,
    shear: str | None,
    plot: str | None,
    output: str | None,
    **settings: Any,
) -> None:
    """Take tip resistance and side pressure from logs.

    LOG is a file, or a folder of files, with the columns steps, load_cell_V and film_V (or load_cell_counts
    and film_counts). --shear has the columns site, normal_stress_kPa and shear_stress_kPa.
    """
    from shearcast.cli.console import progress_display
    from shearcast.cpt import laboratory, sites
    from shearcast.cpt.device import load_device
    from shearcast.cpt.logs import find_logs
    from shearcast.tables import read_table
    from shearcast.tables.writing import check_destination

    device, paths = load_device(device_file, **settings), find_logs(logs)
    if output:
        check_destination(output, [*paths, *filter(None, [lab, shear, device_file])])
    results, points = (read_table(path) if path else None for path in (lab, shear))
    notes, traces = device.cautions(), None
    if plot:
        from shearcast.cpt.traces import Traces

        traces = Traces(device, Path(plot))
    try:
        with progress_display() as progress:
            forces = sites.measure_logs(paths, device, notes, unit, traces.add if traces else None, progress)
    finally:
        if traces and traces.sources:
            traces.save()
    columns: Any = {"log": [path.as_posix() for path in forces], **sites.force_columns(list(forces.values()))}
    if average or site_from or lab or shear:
        found = sites.group_sites(forces, site_from or "prefix", notes)
        is_joined = lab or shear
        columns = (
            laboratory.training_columns(found, results, points, notes)
            if is_joined
            else sites.site_columns(found)
        )
    _deliver(output, columns, notes)


@cpt.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("data")
@click.option(
    "--normal-stress",
    "stresses",
    type=_Amount(),
    multiple=True,
    required=True,
    metavar="KPA",
    help="Repeat it for several.",
)
@click.option("--sheet", help="Sheet of a workbook.")
@csv_option
def strength(
    model_file: str, data: str, stresses: Sequence[float], sheet: str | None, output: str | None
) -> None:
    """Predict c and phi for each row, and c + sigma tan(phi)."""
    from shearcast.backends.text import cautions
    from shearcast.cpt.strength import strength_columns
    from shearcast.model.file import located
    from shearcast.tables import read_table
    from shearcast.tables.writing import check_destination

    if output:
        check_destination(output, [located(model_file), data])
    model = shearcast.load(model_file)
    table = read_table(data, sheet, [column.heading for column in model.inputs])
    columns, notes = strength_columns(model, table, stresses)
    _deliver(output, columns, [*notes, *cautions(model)])


@cpt.command()
@click.argument("model_file", metavar="MODEL")
@click.option("--device", "device_file", required=True, metavar="FILE", help="The file that calibrate wrote.")
@click.option("-o", "--output", "folder", required=True, metavar="DIR", help="Folder for the project.")
@click.pass_context
def firmware(context: click.Context, model_file: str, device_file: str, folder: str) -> None:
    """Write the STM32F103C8 firmware, link it and check it.

    The model and the signal chain run on an emulated Cortex-M3, and the whole firmware boots in QEMU. Each is
    compared with the host.
    """
    from shearcast.backends.text import cautions
    from shearcast.cli.console import progress_display
    from shearcast.cpt.device import load_device
    from shearcast.cpt.firmware.project import write_project

    model, device = shearcast.load(model_file), load_device(device_file)
    with progress_display() as progress:
        verdict = write_project(model, device, folder, progress)
    _remark([*cautions(model), *device.cautions()])
    _show_checks(verdict, folder)
    context.exit(verdict.exit_code)


@cpt.command()
@click.argument("folder", metavar="DIR")
@click.pass_context
def verify(context: click.Context, folder: str) -> None:
    """Build and check a firmware project again, as it now is."""
    from shearcast.cli.console import progress_display
    from shearcast.cpt.firmware.project import verify_project

    with progress_display() as progress:
        verdict = verify_project(folder, progress)
    _show_checks(verdict, folder)
    context.exit(verdict.exit_code)


@cpt.command()
@click.argument("folder", metavar="DIR")
@logs_argument
@click.option("--water", type=_Amount(), metavar="PERCENT", help="The site's water content.")
@click.option("--density", type=_Amount(), metavar="G/CM3", help="The site's dry density.")
@click.option("--normal-stress", type=_Amount(), metavar="KPA", help="Also give the shear strength at this.")
@units_option
def replay(
    folder: str,
    logs: Sequence[str],
    water: float | None,
    density: float | None,
    normal_stress: float | None,
    unit: str | None,
) -> None:
    """Play one site's logs to the firmware in QEMU.

    Shows what it prints on its serial port, and compares that with the host.
    """
    from shearcast.cli.console import say
    from shearcast.cpt.firmware.project import replay_logs
    from shearcast.cpt.logs import find_logs
    from shearcast.cpt.quantities import DENSITY, NORMAL_STRESS, WATER

    options = {WATER: water, DENSITY: density, NORMAL_STRESS: normal_stress}
    typed = {quantity: value for quantity, value in options.items() if value is not None}
    replayed = replay_logs(folder, find_logs(logs), typed, unit)
    say("\n".join(replayed.transcript))
    say(
        f"\nThe emulated firmware agrees with the host: the forces to {replayed.counts_apart:.2f} ADC "
        "counts, and the prediction to its printed digits.",
        "bold green",
    )


def _show_checks(verdict: "Verdict", folder: str) -> None:
    from shearcast.cli.console import say, show_table

    model, chain, image = verdict.checks
    rows = [
        [check.file, check.outcome, *((f"{check.rows:,} {cases}", error) if check.rows else ("", ""))]
        for check, cases, error in [
            (model, "rows", f"{model.worst_error:.1e}"),
            (chain, "penetrations", f"{chain.worst_error:.2f} ADC counts"),
            (image, "penetrations", f"{image.worst_error:.2f} ADC counts"),
        ]
    ]
    show_table(["Part", "Result", "Run on", "Worst error"], rows)
    say()
    lines = [
        (model, "Model: {flash_bytes:,} B of flash, {instructions_mean:,.0f} instructions a prediction."),
        (
            chain,
            "Signal chain: {state_bytes} B of state, {instructions_mean:,.0f} instructions a sample pair "
            "({instructions_worst:,} at worst).",
        ),
        (
            image,
            "Firmware for the STM32F103C8, without your motor, ADC and card drivers: {image_bytes:,} B of "
            "flash, {ram_bytes:,} B of RAM ({stack_room:,} of them kept for the stack).",
        ),
    ]
    for check, line in lines:
        if check.figures:
            say(line.format(**check.figures))
    _remark(f"{check.file} {check.outcome}. {check.detail}" for check in verdict.checks if check.detail)
    _remark([*model.notes, *verdict.notes])
    if verdict.passed:
        say(
            f"The firmware in {folder} agrees with the host. It ran in emulators, not on a board.",
            "bold green",
        )


def _deliver(output: str | None, columns: Any, notes: Iterable[str]) -> None:
    from shearcast.tables import write_csv

    write_csv(output or None, columns)
    _remark(notes)
    if output:
        click.echo(f"Wrote {output}.")


def _remark(notes: Iterable[str]) -> None:
    from shearcast.cli.console import remark

    for note in dict.fromkeys(notes):
        remark(note)
