"""Requests to OpenSearch: signed, bounded by a deadline, and only such as Serverless accepts."""

import json
import logging
import math
import re
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

import opensearchpy
from tenacity import (
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    stop_before_delay,
    wait_exponential,
    wait_random_exponential,
)

from fleetbrain import environment
from fleetbrain.backends.aws.clients import Clients, explained
from fleetbrain.backends.aws.deployment import Auth
from fleetbrain.core.errors import Invalid
from fleetbrain.core.limits import MIB, dump_json
from fleetbrain.core.ports import Body, IndexUnavailable

BULK_BYTES = 5 * MIB
SERVERLESS = re.compile(r"\.aoss\.")

_TRIES = 4
_FIRST_PAUSE = 0.05
_TURNED_AWAY = (429, 503)
_REGION = re.compile(r"\.([a-z]{2}(?:-[a-z]+)+-\d)\.")

# It would log each failure that it also raises, and at DEBUG the bodies, which hold users' words.
logging.getLogger("opensearch").setLevel(logging.ERROR)


class Refused(IndexUnavailable):
    """OpenSearch answered with an error."""

    def __init__(self, message: str, kind: str) -> None:
        super().__init__(message)
        self.kind = kind


class _TurnedAway(Refused):
    """Items of a bulk request that OpenSearch was too busy for."""


class Action(NamedTuple):
    """One item of a bulk request: without a document, a delete."""

    document_id: str
    document: Body | None = None

    def lines(self) -> bytes:
        target = {"_id": self.document_id}
        parts = [{"delete": target}] if self.document is None else [{"index": target}, self.document]
        return "".join(f"{dump_json(part)}\n" for part in parts).encode()


class OpenSearch:
    """Each `deadline` is a moment of `time.monotonic`."""

    def __init__(self, clients: Clients, endpoint: str, auth: Auth) -> None:
        self._endpoint = endpoint
        self.serverless = SERVERLESS.search(endpoint) is not None
        url = urlsplit(endpoint)
        self._connection = opensearchpy.Urllib3HttpConnection(
            host=url.hostname or "",
            port=url.port,
            url_prefix=url.path,
            use_ssl=url.scheme == "https",
            http_auth=_credentials(clients, endpoint, auth),
            pool_maxsize=32,
        )

    def close(self) -> None:
        self._connection.close()

    def call(self, method: str, path: str, body: Body | None, deadline: float) -> Body:
        """For a request that may safely be repeated."""
        return self._send(method, path, None if body is None else dump_json(body).encode(), deadline, repeatable=True)

    def search(self, index: str, body: Body, deadline: float) -> Body:
        found = self.call("POST", f"/{index}/_search", body, deadline)
        if found.get("timed_out") or found.get("_shards", {}).get("failed"):
            raise IndexUnavailable("OpenSearch searched only part of the index; try again")
        return found

    def bulk(self, index: str, actions: Iterable[Action], seconds_each: float) -> None:
        """Apply all the actions, or raise. A reply of 200 says nothing about the single items."""
        for lines in _batches(actions):
            _retrying(lambda error: isinstance(error, _TurnedAway))(self._bulk_once, index, lines, seconds_each)

    def _bulk_once(self, index: str, lines: list[bytes], seconds: float) -> None:
        """Leaves in `lines` the items that failed, for the next try."""
        reply = self._send("POST", f"/{index}/_bulk", b"".join(lines), time.monotonic() + seconds, repeatable=False)
        items = [next(iter(item.values())) for item in reply["items"]]
        lines[:] = [line for line, item in zip(lines, items, strict=True) if "error" in item]
        if failed := [item for item in items if "error" in item]:
            final = [item for item in failed if item["status"] not in _TURNED_AWAY]
            first = (final or failed)[0]
            kind = first["error"]["type"]  # Its reason may quote the entry, which no log may hold.
            raise (Refused if final else _TurnedAway)(f"OpenSearch did not index {first['_id']}: {kind}", kind)

    def _send(self, method: str, path: str, body: bytes | None, deadline: float, *, repeatable: bool) -> Body:
        """A write that went unanswered may yet be applied, after a newer one. So it fails, and is run again later."""

        def send() -> Body:
            with explained(self._endpoint):  # Signing may have to refresh the credentials.
                timeout = max(deadline - time.monotonic(), 0.001)
                reply: Body = json.loads(self._connection.perform_request(method, path, None, body, timeout)[2])
                return reply

        def passing(error: BaseException) -> bool:
            if not isinstance(error, opensearchpy.TransportError):
                return False
            status = error.status_code  # A string, if there was no reply.
            return status in _TURNED_AWAY or (repeatable and (isinstance(status, str) or status >= 500))

        try:
            return _retrying(passing, deadline - time.monotonic())(send)
        except ValueError:
            raise IndexUnavailable(f"{self._endpoint} does not answer as OpenSearch does; check the address") from None
        except opensearchpy.TransportError as error:
            raise self._explain(error, quotes_users=path.endswith(("/_search", "/_bulk"))) from None

    def _explain(self, error: opensearchpy.TransportError, *, quotes_users: bool) -> IndexUnavailable:
        if isinstance(error, opensearchpy.ConnectionTimeout):
            return IndexUnavailable(
                "OpenSearch did not answer in time, and may be waking from sleep; try again shortly"
            )
        if isinstance(error, opensearchpy.ConnectionError):
            return IndexUnavailable(f"cannot reach OpenSearch at {self._endpoint} ({error.error[:200]}); try again")
        cause = error.info.get("error") if isinstance(error.info, dict) else None
        cause = cause if isinstance(cause, dict) else {}
        kind = str(cause.get("type", "no reason given"))
        detail = kind if quotes_users or "reason" not in cause else f"{kind}: {cause['reason']}"
        denied = error.status_code in (401, 403)
        advice = "check the credentials, and the data access policy" if denied else "try again"
        return Refused(f"OpenSearch answered {error.status_code} ({detail}); {advice}", kind)


def _retrying(passing: Callable[[BaseException], bool], seconds: float = math.inf) -> Retrying:
    return Retrying(
        retry=retry_if_exception(passing),
        stop=stop_after_attempt(_TRIES) | stop_before_delay(seconds),
        wait=wait_exponential(_FIRST_PAUSE, exp_base=3) + wait_random_exponential(_FIRST_PAUSE, exp_base=3),
        reraise=True,
    )


def _credentials(clients: Clients, endpoint: str, auth: Auth) -> object:
    if auth == "none":
        return None
    if auth == "basic":
        if not (login := environment.opensearch_login()):
            raise Invalid(f"{endpoint} needs a login; set FLEETBRAIN_OPENSEARCH_LOGIN to USER:PASSWORD")
        return login
    named = _REGION.search(endpoint)
    region = named[1] if named else clients.s3.meta.region_name
    return opensearchpy.Urllib3AWSV4SignerAuth(clients.session.get_credentials(), region, auth)


def _batches(actions: Iterable[Action]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for lines in map(Action.lines, actions):
        if batch and size + len(lines) > BULK_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(lines)
        size += len(lines)
    if batch:
        yield batch
