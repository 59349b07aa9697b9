import click


@click.command()
@click.argument("folder", metavar="DIR")
@click.pass_context
def verify(context: click.Context, folder: str) -> None:
    """Run each artifact of a bundle and compare it with the original."""
    from shearcast import bundle
    from shearcast.cli.console import progress_display
    from shearcast.cli.verdict import show_verdict

    with progress_display() as progress:
        verdict = bundle.verify(folder, progress=progress)
    show_verdict(verdict, folder)
    context.exit(verdict.exit_code)
