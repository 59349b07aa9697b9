"""The `shearcast` command."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from shearcast import __version__
from shearcast.errors import ShearcastError

# Each is the attribute of that name in the module of that name.
COMMANDS = ("build", "train", "export", "verify", "predict", "info", "table", "study", "cpt")


class Commands(click.Group):
    """Loads a command when it is asked for, and turns a user's error into one message and an exit code."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"shearcast.cli.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Redirected on Windows, it has the local code page, which may lack a heading's Greek.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except ShearcastError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_code)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Train soil shear-strength models and compile them to verified C, Python, Excel and ONNX.

    Exit codes: 0 all passed, 1 an artifact disagrees, 2 bad input, 3 something could not be checked here.
    """
