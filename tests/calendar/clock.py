"""Running the schedule at a chosen time."""

import datetime as dt
from concurrent.futures import ThreadPoolExecutor

from briefing.calendar.schedule import tick
from briefing.store.workspace import open_workspace


def at(world, moment, processes=1):
    """Restart, and let each of several servers have its turn at this UTC time in January 2027."""
    world.workspace.now = lambda: dt.datetime.fromisoformat(f"2027-01-{moment}Z")

    def serve(_):
        workspace = open_workspace(world.workspace.env)
        workspace.now = world.workspace.now
        tick(workspace)
        workspace.db.dispose()

    with ThreadPoolExecutor(processes) as pool:
        list(pool.map(serve, range(processes)))
