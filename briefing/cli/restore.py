"""`briefing restore`."""

import signal
from pathlib import Path

import click


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--forget-secrets", is_flag=True, help="Go on without the backup's key, and enter secrets again.")
def command(file: Path, forget_secrets: bool) -> None:
    """Replace all stored data with the backup in FILE, on SQLite or PostgreSQL. The server may be running."""
    from briefing.store.workspace import environment
    from briefing.upkeep.restoring import restore

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a stopped run removes its draft
    restored = restore(environment(), file, forget_secrets)
    click.echo(f"Restored {file}. {restored.report}")
    if restored.kept:
        click.echo(f"What was there before is in {restored.kept}. Delete it once you are content.")
