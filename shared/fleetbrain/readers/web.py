"""Fetches the one page or document that a caller names. It runs on the caller's side, never in a server."""

import time
from urllib.parse import unquote

import httpx2
from chardet.registry import lookup_encoding

from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid, NotFound, Unavailable, shown
from fleetbrain.readers.files import read_note
from fleetbrain.readers.kinds import Kind, kind_of
from fleetbrain.readers.records import Note

_SECONDS = 30
_KINDS: dict[str, Kind] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/pdf": "pdf",
    "text/markdown": "markdown",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "word",
}


def fetch_note(url: str) -> Note:
    if not url.lower().startswith(("http://", "https://")):
        raise Invalid(f"{shown(url)} is not a web address; give one that starts with http:// or https://")
    # Not compressed, so that the size limit holds for what is kept in memory.
    headers = {"User-Agent": "fleetbrain", "Accept-Encoding": "identity"}
    try:
        with httpx2.stream("GET", url, headers=headers, follow_redirects=True, timeout=_SECONDS) as response:
            if not response.is_success:
                status = response.status_code
                error = NotFound if status in (404, 410) else Unavailable if status >= 500 or status == 429 else Invalid
                raise error(f"{shown(url, 200)} answered {status} {response.reason_phrase}; nothing was stored")
            data = _body(response, url)
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.TooManyRedirects, UnicodeError) as error:
        raise Invalid(f"cannot fetch {shown(url, 200)}: {error}") from None
    except httpx2.HTTPError as error:
        raise Unavailable(f"cannot fetch {shown(url, 200)}: {error}; check the address, or try again") from None
    name = unquote(response.url.path).rstrip("/").rpartition("/")[2] or response.url.host
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return read_note(name, data, _KINDS.get(media_type) or kind_of(name), _charset(response))


def _charset(response: httpx2.Response) -> str | None:
    """Servers say UTF-8 of anything. As in browsers, Latin-1 and ASCII mean Windows-1252."""
    name = lookup_encoding(response.charset_encoding or "utf-8")
    return {"utf-8": None, "iso8859-1": "cp1252", "ascii": "cp1252"}.get(name or "utf-8", name)


def _body(response: httpx2.Response, url: str) -> bytes:
    declared = response.headers.get("content-length", "")
    limits.check_size(shown(url, 200), int(declared) if declared.isdecimal() else 0, limits.FILE_BYTES)
    data, deadline = bytearray(), time.monotonic() + 4 * _SECONDS
    for block in response.iter_bytes():
        data += block
        limits.check_size(shown(url, 200), len(data), limits.FILE_BYTES)
        if time.monotonic() > deadline:
            raise Unavailable(
                f"{shown(url, 200)} is still sending after {4 * _SECONDS} s; download it, and add the file"
            )
    return bytes(data)
