import shlex
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from shearcast.cli.options import bundle_options
from shearcast.cli.train import run_training, show_training, training_options

_DO_NOT_CHANGE_THE_BUNDLE = ("folder", "jobs", "scheduler")


@click.command()
@training_options
@bundle_options
@click.pass_context
def build(context: click.Context, folder: str, targets: list[str], **options: Any) -> None:
    """Train on a table, then export, verify and report."""
    from shearcast.bundle import exporting
    from shearcast.cli.console import progress_display, say
    from shearcast.cli.verdict import show_verdict

    settings = {key: options.pop(key) for key in ("optimize", "rows", "onnx_input")}
    settings |= {key: options[key] for key in ("board", "flash")}
    exporting.plan(Path(folder), targets, **settings)
    with progress_display() as progress:
        training = run_training(progress, **options)
    show_training(training)
    say()
    with progress_display() as progress:
        verdict = exporting.export(
            training.model,
            folder,
            targets=targets,
            training=training,
            command=_as_typed(context),
            progress=progress,
            **settings,
        )
    show_verdict(verdict, folder)
    context.exit(verdict.exit_code)


def _as_typed(context: click.Context) -> str:
    """The command that remakes the bundle, without this computer's folders."""
    words = ["shearcast", "build", Path(context.params["data"]).name]
    for option in context.command.params:
        assert option.name
        is_given = context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE
        if is_given and isinstance(option, click.Option) and option.name not in _DO_NOT_CHANGE_THE_BUNDLE:
            value = context.params[option.name]
            if isinstance(value, dict):
                values = [f"{key}={item}" if key else item for key, item in value.items()]
            elif option.multiple:
                values = list(value)
            else:
                values = [",".join(value) if isinstance(value, list) else str(value)]
            words += [word for item in values for word in (option.opts[-1], item)]
    return shlex.join([*words, "-o", "out"])
