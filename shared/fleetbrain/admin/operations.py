"""The steps that long work is made of. A server offers each as a route; for a file they run in this process."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from fleetbrain.admin import export_pages, import_batches, undo
from fleetbrain.auth.view import seen_by
from fleetbrain.core.entry import Caller, Scope
from fleetbrain.core.errors import Forbidden, Invalid, NotFound, shown
from fleetbrain.core.ports import Body, Operator, Progress
from fleetbrain.services import Services
from fleetbrain.sync import receiving


class Operation(NamedTuple):
    scope: Scope
    request: type[BaseModel]
    run: Callable[[Services, Caller, Any], Body]
    scans: bool = False
    """Whether its `after` and `next` are entry ids, which may be of any library."""


OPERATIONS = {
    "sync/manifest": Operation("write", receiving.ManifestRequest, receiving.manifest),
    "sync/put": Operation("write", receiving.PutRequest, receiving.put),
    "sync/remove": Operation("write", receiving.RemoveRequest, receiving.remove),
    "admin/undo": Operation("admin", undo.UndoRequest, undo.undo_page, scans=True),
    "admin/export": Operation("admin", export_pages.ExportRequest, export_pages.export_page, scans=True),
    "admin/import": Operation("admin", import_batches.ImportRequest, import_batches.import_batch),
}


def operate(services: Services, caller: Caller, name: str, given: object) -> Body:
    if not (operation := OPERATIONS.get(name)):
        raise NotFound(f"there is no POST {shown(f'/{name}')}; the steps are {', '.join(OPERATIONS)}")
    if not caller.may(operation.scope):
        raise Forbidden(f"{name} needs a key with scope {operation.scope}, and this one has {caller.scope}")
    try:
        request: Any = operation.request.model_validate(given)
    except ValidationError as failure:
        error = failure.errors()[0]
        raise Invalid(f"{name}: {'.'.join(map(str, error['loc']))[:200] or 'the request'}: {error['msg']}") from None
    if not (operation.scans and caller.access):
        return operation.run(seen_by(services, caller), caller, request)
    from fleetbrain.auth.seal import Seal  # It loads cryptography.

    seal = Seal(services.store)
    request.after = request.after and seal.open(name, request.after)
    if request.after is None:
        raise Invalid("after is not the `next` of a page; start afresh")
    page = operation.run(seen_by(services, caller), caller, request)
    return page | {"next": page["next"] and seal.close(name, page["next"])}


class InProcess:
    """The `Operator` of a brain that this process reaches directly."""

    def __init__(self, services: Services, caller: Caller) -> None:
        self._services = services
        self._caller = caller

    @property
    def progress(self) -> Progress:
        return self._services.progress

    def operate(self, operation: str, request: Mapping[str, Any]) -> Body:
        return operate(self._services, self._caller, operation, request)


def operator_of(brain: Services | Operator, caller: Caller | None = None) -> Operator:
    """`caller` is needed only for a step that writes in its name."""
    return InProcess(brain, caller or Caller("", "")) if isinstance(brain, Services) else brain
