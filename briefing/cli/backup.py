"""`briefing backup`."""

import signal
from pathlib import Path

import click


@click.command("backup")
@click.argument("file", type=click.Path(path_type=Path), default=".")
def command(file: Path) -> None:
    """Copy the database to FILE, or to a dated file in that folder. The server may be running."""
    from briefing.store.backups import back_up
    from briefing.store.workspace import environment, open_existing

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a stopped run removes its draft
    workspace = open_existing(environment())
    if file.is_dir() or not file.suffix:  # or a mistyped folder would become a file
        file /= f"briefing-{workspace.now():%Y-%m-%d-%H%M%S}.db"
    try:
        back_up(workspace, file)
    finally:
        workspace.db.dispose()
    click.echo(file)
    click.echo(f"Its saved secrets open only with {workspace.vault.source}. Keep a copy of that elsewhere.", err=True)
