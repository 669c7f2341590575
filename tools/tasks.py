"""Ending asyncio tasks."""

import asyncio
from collections.abc import Collection
from typing import Any


async def cancel_all(tasks: Collection["asyncio.Future[Any]"]) -> None:
    """Cancel them, and wait until each has cleaned up."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
