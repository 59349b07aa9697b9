"""Options that several commands share."""

import re
from collections.abc import Callable
from typing import Any

import click

from shearcast.boards import DEFAULT_BOARD, board_names


def together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _bytes(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([km])i?)?b?", text.strip().lower())
    if not match:
        raise click.BadParameter(f"{text!r} is not a size such as 48k or 20000.")
    return int(float(match[1]) * {None: 1, "k": 2**10, "m": 2**20}[match[2]])


def _formats(context: click.Context, option: click.Parameter, text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",") if name.strip()]


board_option = click.option(
    "--board",
    type=click.Choice(board_names(), case_sensitive=False),
    default=DEFAULT_BOARD,
    show_default=True,
    help="What the C will run on.",
)
flash_option = click.option(
    "--flash",
    metavar="SIZE",
    callback=_bytes,
    help="Flash the model may take, such as 48k. [default: the board's]",
)
name_option = click.option(
    "--name", help="Name of the files and prefix of the C names. [default: the output's]"
)

# The options of `export` that `build` has too.
bundle_options = together(
    click.option("-o", "--output", "folder", required=True, metavar="DIR", help="Folder for the bundle."),
    click.option(
        "--to",
        "targets",
        default="c,python,excel,onnx",
        show_default=True,
        callback=_formats,
        metavar="FORMATS",
        help="Any of c, python, excel, onnx and formula.",
    ),
    click.option(
        "--optimize",
        type=click.Choice(["speed", "size"]),
        help="Form of the C. [default: the fastest that fits the flash]",
    ),
    click.option("--rows", default=200, show_default=True, help="Rows in the workbook's table."),
    click.option(
        "--onnx-input",
        type=click.Choice(["float32", "float64"]),
        default="float32",
        show_default=True,
        help="Number type of the ONNX input.",
    ),
)
