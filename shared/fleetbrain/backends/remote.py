"""Calls the tools of a running brain over HTTP."""

import random
import uuid
from collections.abc import Mapping
from typing import Any

import httpx2
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    stop_before_delay,
    wait_exponential,
)

from fleetbrain.core import limits
from fleetbrain.core.errors import ERRORS, BrainError, Invalid, NotFound, RateLimited, Unavailable, Unreachable, shown
from fleetbrain.core.ports import Progress, silent

# A sleeping collection takes up to 30 s to wake, and a server gives up on one request after 25.
# A key with a rate of one call a minute is told to wait for 60.
PATIENCE_SECONDS = 65.0

_TRIES = 6
_FIRST_PAUSE = 0.25
_BY_CODE = {error.code: error for error in ERRORS}
_BY_STATUS = {error.status: error for error in ERRORS}


class Remote:
    def __init__(self, url: str, key: str | None) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise Invalid("the key holds characters that no key has; copy it again")
        self.url = url.rstrip("/").removesuffix("/mcp")  # The address that an MCP client uses is fine too.
        self.key_id = key and key.strip()[: len("fb_0123456789ab")]
        """The part of the key that is no secret."""
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key.strip()}"} if key else {})
        self.progress: Progress = silent
        self._client = httpx2.Client(headers=headers, timeout=httpx2.Timeout(limits.ANSWER_SECONDS + 10, connect=10))

    def call(self, tool: str, arguments: Mapping[str, Any], client: str | None = None) -> object:
        return self.post(f"/v1/{tool}", arguments, client)

    def operate(self, operation: str, request: Mapping[str, Any]) -> Any:
        """One step of a sync, an undo, an export or an import."""
        try:
            return self.post(f"/{operation}", request)
        except NotFound as error:
            if "there is no POST" not in str(error):
                raise
            raise Invalid(f"{self.url} cannot do this over HTTP; it needs a server of release 1.1 or later") from None

    def post(self, path: str, arguments: Mapping[str, Any], client: str | None = None, *, retry: bool = True) -> object:
        body = limits.dump_json(arguments).encode()
        limits.check_size("the request", len(body), limits.REQUEST_BYTES)
        retrying = Retrying(
            retry=retry_if_exception_type((Unavailable, RateLimited)),
            stop=stop_after_attempt(_TRIES if retry else 1) | stop_before_delay(PATIENCE_SECONDS),
            wait=_pause,
            reraise=True,
        )
        # Every try carries the same id, so an edit that was applied but not answered is not applied twice.
        headers = {"Idempotency-Key": uuid.uuid4().hex} | ({"Fleetbrain-Client": client} if client else {})
        if len(body) > limits.MIB:  # API Gateway then sends Lambda base64. As text, quotes could double its size.
            headers["Content-Type"] = "application/octet-stream"
        return retrying(self._post, path, body, headers)

    def close(self) -> None:
        self._client.close()

    def _post(self, path: str, body: bytes, headers: dict[str, str]) -> object:
        try:
            response = self._client.post(f"{self.url}{path}", content=body, headers=headers)
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, UnicodeError) as error:
            raise Invalid(f"{shown(self.url, 200)} is not a usable address: {error}") from None
        except httpx2.HTTPError as error:
            raise Unreachable(f"cannot reach {self.url}: {error}; is the brain running there?") from None
        if response.is_success and (result := _json(response)) is not None:
            return result
        failure = self._failure(response)
        if (asked := response.headers.get("Retry-After", "")).isdecimal():
            failure.retry_after = int(asked)
        raise failure

    def _failure(self, response: httpx2.Response) -> BrainError:
        match _json(response):
            case {"error": {"code": str(code), "message": str(message)}} if code in _BY_CODE:
                return _BY_CODE[code](message)
        # Not the brain's own answer: a gateway's, or another server's.
        status = response.status_code
        error = Unavailable if status >= 500 else _BY_STATUS.get(status, Invalid)
        advice = "try again later" if error in (Unavailable, RateLimited) else "check that this is a brain's address"
        return (Unreachable if error is Unavailable else error)(
            f"{self.url} answered {status} {response.reason_phrase}; {advice}"
        )


def _pause(state: RetryCallState) -> float:
    failure = state.outcome and state.outcome.exception()
    backoff = wait_exponential(_FIRST_PAUSE)(state) * random.uniform(0.5, 1)
    return max(backoff, failure.retry_after if isinstance(failure, BrainError) else 0)


def _json(response: httpx2.Response) -> object:
    try:
        return response.json()
    except ValueError:
        return None
