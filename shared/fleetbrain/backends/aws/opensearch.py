"""Requests to OpenSearch: signed, bounded by a deadline, and only such as Serverless accepts."""

import json
import logging
import random
import re
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import opensearchpy

from fleetbrain import environment
from fleetbrain.backends.aws.clients import Clients, explained
from fleetbrain.backends.aws.deployment import Auth
from fleetbrain.core.errors import Invalid
from fleetbrain.core.limits import MIB, dump_json
from fleetbrain.core.ports import Body, IndexUnavailable

BULK_BYTES = 5 * MIB

_PAUSES = (0.1, 0.3, 0.9)
_TURNED_AWAY = (429, 503)
_REGION = re.compile(r"\.([a-z]{2}(?:-[a-z]+)+-\d)\.")

# It would log each failure that it also raises, and at DEBUG the bodies, which hold users' words.
logging.getLogger("opensearch").setLevel(logging.ERROR)


class Refused(IndexUnavailable):
    """OpenSearch answered with an error."""

    def __init__(self, message: str, kind: str) -> None:
        super().__init__(message)
        self.kind = kind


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

    def call(self, method: str, path: str, body: Body | None, deadline: float) -> Any:
        """For a request that may safely be repeated."""
        return self._send(method, path, None if body is None else dump_json(body).encode(), deadline, repeatable=True)

    def search(self, index: str, body: Body, deadline: float) -> Body:
        found: Body = self.call("POST", f"/{index}/_search", body, deadline)
        if found.get("timed_out") or found.get("_shards", {}).get("failed"):
            raise IndexUnavailable("OpenSearch searched only part of the index; try again")
        return found

    def bulk(self, index: str, actions: Iterable[Action], seconds_each: float) -> None:
        """Apply all the actions, or raise. A reply of 200 says nothing about the single items."""
        for lines in _batches(actions):
            for pause in (*_PAUSES, None):
                deadline = time.monotonic() + seconds_each
                reply = self._send("POST", f"/{index}/_bulk", b"".join(lines), deadline, repeatable=False)
                items = [next(iter(item.values())) for item in reply["items"]]
                failed = [(line, item) for line, item in zip(lines, items, strict=True) if "error" in item]
                if not failed:
                    break
                final = [item for _, item in failed if pause is None or item["status"] not in _TURNED_AWAY]
                if final:
                    kind = final[0]["error"]["type"]  # Its reason may quote the entry, which no log may hold.
                    raise Refused(f"OpenSearch did not index {final[0]['_id']}: {kind}", kind)
                lines = [line for line, _ in failed]
                time.sleep(pause or 0)

    def _send(self, method: str, path: str, body: bytes | None, deadline: float, *, repeatable: bool) -> Any:
        """A write that went unanswered may yet be applied, after a newer one. So it fails, and is run again later."""
        pauses = iter(_PAUSES)
        while True:
            try:
                with explained(self._endpoint):  # Signing may have to refresh the credentials.
                    timeout = max(deadline - time.monotonic(), 0.001)
                    return json.loads(self._connection.perform_request(method, path, None, body, timeout)[2])
            except ValueError:
                raise IndexUnavailable(
                    f"{self._endpoint} does not answer as OpenSearch does; check the address"
                ) from None
            except opensearchpy.TransportError as error:
                status = error.status_code
                passing = status in _TURNED_AWAY or (repeatable and (isinstance(status, str) or status >= 500))
                pause = next(pauses, 0) * random.uniform(0.5, 1)
                if not (passing and pause and time.monotonic() + pause < deadline):
                    raise self._explain(error, quotes_users=path.endswith(("/_search", "/_bulk"))) from None
                time.sleep(pause)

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
