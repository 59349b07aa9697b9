from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from shearcast.model import Output, Stage


@click.command()
@click.argument("model_file", metavar="MODEL")
def info(model_file: str) -> None:
    """Show a model's inputs, outputs, accuracy and origin."""
    from shearcast.backends.text import cautions, describe_input, one_line, summary
    from shearcast.cli.console import say, show_table
    from shearcast.model import load

    model = load(model_file)
    for line in cautions(model):
        say(line, "bold red")
    for line in summary(model)[:-1]:
        say(line)
    say()
    inputs = [
        [one_line(column.name), one_line(column.unit), describe_input(column)] for column in model.inputs
    ]
    show_table(["Input", "Unit", "Training range"], inputs)
    say()
    outputs = [[one_line(column.name), one_line(column.unit), _interval(column)] for column in model.outputs]
    show_table(["Output", "Unit", "Prediction interval"], outputs)
    say()
    say(f"Steps: {', '.join(_stage(step.stage) for step in model.steps)}")
    shown = ("description", "cautions", "holds_training_rows")
    for line in _outline({key: value for key, value in model.provenance.items() if key not in shown}, ""):
        say(line)
    say(f"Stored probes: {len(model.probes.rows) if model.probes else 0:,}")
    say(f"Fingerprint: {model.fingerprint}")


def _interval(output: "Output") -> str:
    interval = output.interval
    if interval is None:
        return "none"
    lower, upper = (
        (f"{g:.3g} x " if g != 1 else "") + "prediction" + (f" {o:+.3g}" if o else "")
        for _, g, o in interval.ends
    )
    return f"{interval.level:.0%}: {lower} to {upper}"


def _stage(stage: "Stage") -> str:
    from shearcast.model import Dense, Forest, Kernel, Map

    match stage:
        case Forest():
            return f"{len(stage.roots):,} trees of {len(stage.feature):,} nodes"
        case Kernel():
            return f"RBF kernel of {len(stage.vectors):,} vectors"
        case Dense():
            return f"dense {stage.width_in} to {stage.width_out}"
        case Map():
            return stage.function
    return "scale"


def _outline(facts: dict[str, Any], indent: str) -> Iterator[str]:
    from shearcast.backends.text import one_line

    for key, value in facts.items():
        label = indent + one_line(key if indent else key.capitalize())
        if isinstance(value, dict) and any(isinstance(item, dict) for item in value.values()):
            yield f"{label}:"
            yield from _outline(value, indent + "  ")
        else:
            yield f"{label}: {one_line(_plain(value))}"


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_plain(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "; ".join(map(_plain, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
