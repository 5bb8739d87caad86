"""The console: plain files that hold no data and need no key. `steps.py` has its keyed routes."""

from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath

from fleetbrain.server.api import Reply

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


def page(path: str) -> Reply | None:
    """The reply to `GET /` or `GET /console/<file>`, or None for any other path."""
    if not (found := _files().get(path)):
        return None
    kind, text = found
    return Reply(200, {"Content-Type": f"{kind}; charset=utf-8", **_HEADERS}, text)


@cache
def _files() -> dict[str, tuple[str, str]]:
    """By path. A request only ever looks a key up here, so it cannot name another file."""
    return {
        "/" if file.name == "index.html" else f"/console/{file.name}": (kind, file.read_text("utf-8"))
        for file in (files(__name__) / "static").iterdir()
        if (kind := _TYPES.get(PurePosixPath(file.name).suffix))
    }
