"""Calls the tools of a running brain over HTTP."""

import random
import time
import uuid
from collections.abc import Mapping
from typing import Any

import httpx2

from fleetbrain.core import limits
from fleetbrain.core.errors import ERRORS, BrainError, Invalid, RateLimited, Unavailable, shown

# A sleeping collection takes up to 30 s to wake, and a server gives up on one request after 25.
PATIENCE_SECONDS = 60.0

_RETRIES = 5
_FIRST_PAUSE = 0.25
_BY_CODE = {error.code: error for error in ERRORS}
_BY_STATUS = {error.status: error for error in ERRORS}


class Remote:
    def __init__(self, url: str, key: str | None) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise Invalid("the key holds characters that no key has; copy it again")
        self._url = url.rstrip("/").removesuffix("/mcp")  # The address that an MCP client uses is fine too.
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key.strip()}"} if key else {})
        self._client = httpx2.Client(headers=headers, timeout=httpx2.Timeout(limits.ANSWER_SECONDS + 10, connect=10))

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Any:
        body = limits.dump_json(arguments).encode()
        limits.check_size("the request", len(body), limits.REQUEST_BYTES)
        # Every try carries the same id, so an edit that was applied but not answered is not applied twice.
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        deadline, retries = time.monotonic() + PATIENCE_SECONDS, 0
        while True:
            try:
                response = self._client.post(f"{self._url}/v1/{tool}", content=body, headers=headers)
            except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, UnicodeError) as error:
                raise Invalid(f"{shown(self._url, 200)} is not a usable address: {error}") from None
            except httpx2.HTTPError as error:
                failure: BrainError = Unavailable(f"cannot reach {self._url}: {error}; is the brain running there?")
                asked = ""
            else:
                if response.is_success and (result := _json(response)) is not None:
                    return result
                failure, asked = self._failure(response), response.headers.get("Retry-After", "")
            pause = max(_FIRST_PAUSE * 2**retries * random.uniform(0.5, 1), int(asked) if asked.isdecimal() else 0)
            retries += 1
            if (
                not isinstance(failure, Unavailable | RateLimited)
                or retries > _RETRIES
                or time.monotonic() + pause > deadline
            ):
                raise failure
            time.sleep(pause)

    def close(self) -> None:
        self._client.close()

    def _failure(self, response: httpx2.Response) -> BrainError:
        match _json(response):
            case {"error": {"code": str(code), "message": str(message)}} if code in _BY_CODE:
                return _BY_CODE[code](message)
        # Not the brain's own answer: a gateway's, or another server's.
        status = response.status_code
        error = Unavailable if status >= 500 else _BY_STATUS.get(status, Invalid)
        advice = "try again later" if error in (Unavailable, RateLimited) else "check that this is a brain's address"
        return error(f"{self._url} answered {status} {response.reason_phrase}; {advice}")


def _json(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None
