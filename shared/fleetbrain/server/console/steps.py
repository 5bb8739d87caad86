"""`POST /console/<step>`: what the page needs beyond the tools. A step reads; the page writes through the tools."""

from typing import Any

from fleetbrain.auth.view import seen_by
from fleetbrain.brain import Brain
from fleetbrain.core.entry import Caller
from fleetbrain.core.errors import Invalid, NotFound, shown
from fleetbrain.core.filters import Filters
from fleetbrain.server.console import changes, graph, lists, reading
from fleetbrain.server.console.viewer import Viewer
from fleetbrain.services import Services
from fleetbrain.tools import Tool


def about(viewer: Viewer) -> dict[str, Any]:
    """It leaves the index alone, so that an entry can be read while that is down."""
    settings = viewer.services.settings
    identity = Brain(viewer.services, viewer.caller).whoami().model_dump()
    return identity | {"categories": settings.all_categories, "record_gaps": settings.record_gaps}


def empty(viewer: Viewer) -> dict[str, bool]:
    return {"empty": not viewer.services.index.browse(Filters(), 1, 0)}


STEPS = {
    step.__name__: Tool(step, "read", destructive=False, operator=True)
    for step in (
        about,
        empty,
        lists.ask,
        lists.newest,
        lists.deleted,
        lists.total,
        lists.review,
        reading.text,
        reading.standing,
        changes.changes,
        graph.around,
        graph.way,
    )
}


def run_step(services: Services, caller: Caller, name: str, given: object) -> object:
    if name not in STEPS:
        raise NotFound(f"the console has no step {shown(name)}; reload the page")
    if not isinstance(given, dict):
        raise Invalid("send the arguments as a JSON object")
    arguments = STEPS[name].check(given)
    with services.index.steady():
        view = seen_by(services, caller, arguments.get("library"))
        return STEPS[name].method(Viewer(view, caller), **arguments)
