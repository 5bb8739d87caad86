"""The console: plain files that hold no data and need no key, and one keyed route that parses an entry for them."""

from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath

from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid
from fleetbrain.entries.read import find_entry, whole
from fleetbrain.server.api import Reply, json_reply
from fleetbrain.services import Services
from fleetbrain.tools import tool_named

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    # With no policy allowed, the browser itself refuses to turn any string into markup or script.
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-cache",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # Under no-referrer, a browser may post with `Origin: null`, which Gate refuses.
    "X-Content-Type-Options": "nosniff",
}
_TEXT_REQUEST_BYTES = 1024
_PART_CHARS = 40_000


def page(path: str) -> Reply | None:
    """The reply to `GET /` or `GET /console/<file>`, or None for any other path."""
    if not (found := _files().get(path)):
        return None
    kind, text = found
    return Reply(200, {"Content-Type": f"{kind}; charset=utf-8", **_HEADERS}, text)


def entry_text(services: Services, body: bytes) -> Reply:
    """The reply to `POST /console/text`, for an admitted caller: a part of an entry's text, as a tree."""
    from fleetbrain.server.console.tree import parse_part

    limits.check_size("the request", len(body), _TEXT_REQUEST_BYTES)
    given = limits.load_json(body, "the request")
    if not isinstance(given, dict) or given.keys() - {"entry_id", "version", "offset"}:
        raise Invalid("send a JSON object with entry_id and, if wanted, version and offset")
    arguments = tool_named("get_entry").check(given)
    entry = find_entry(services, arguments.get("entry_id"), None, None, arguments.get("version"))
    offset = arguments.get("offset", 0)
    part = whole(entry, offset, _PART_CHARS)
    nodes, used = parse_part(part.content, offset, markdown=entry.markdown, last=part.next_offset is None)
    end = offset + used
    return json_reply(limits.dump_json({"nodes": nodes, "next_offset": end if end < len(entry.content) else None}))


@cache
def _files() -> dict[str, tuple[str, str]]:
    """By path. A request only ever looks a key up here, so it cannot name another file."""
    return {
        "/" if file.name == "index.html" else f"/console/{file.name}": (kind, file.read_text("utf-8"))
        for file in (files(__name__) / "static").iterdir()
        if (kind := _TYPES.get(PurePosixPath(file.name).suffix))
    }
