"""Connected APIs as tools. Importing this is cheap: the OpenAPI code is loaded only once an API is on."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sqlalchemy import select

from briefing.documents import Passage
from briefing.llm.messages import ToolSpec
from briefing.store.tables.apis import apis
from briefing.store.workspace import Workspace
from briefing.users import User
from tools.openapi.request import HttpRequest


class ApiRequest(HttpRequest):
    api_id: str
    operation: str
    title: str
    """The API and the operation, in words."""


@dataclass(frozen=True)
class Operation:
    spec: ToolSpec
    api_name: str
    title: str
    is_read: bool
    own: bool
    request: Callable[[str], ApiRequest] = field(repr=False)
    """Takes the arguments as the model wrote them, and raises a `ToolError` that it can repair them from."""


def operations_for(workspace: Workspace, user: User, *, briefings: bool = False) -> list[Operation]:
    """Every user may use what an admin has turned on. Briefings get only the reads of APIs that allow them."""
    with workspace.db.connect() as db:
        setups = [setup for setup in db.scalars(select(apis.c.setup).order_by(apis.c.id)) if setup["on"]]
    if not (setups := [setup for setup in setups if setup["for_briefings"] or not briefings]):
        return []
    from briefing.apis.calling import operations_of
    from briefing.apis.records import revived

    return [op for setup in setups for op in operations_of(revived(setup)) if op.is_read or not briefings]


async def send(workspace: Workspace, user: User, request: ApiRequest, *, trial: bool = False) -> list[Passage]:
    """The caller has the rep's approval for a write. In a `trial`, an admin may call an API that is still off."""
    from briefing.apis.calling import call_api

    if trial:
        user.require_admin()
    return await call_api(workspace, request, trial)
