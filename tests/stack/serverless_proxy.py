"""A proxy that makes a real OpenSearch as strict, as stale and as unreliable as OpenSearch Serverless."""

import gzip
import json
import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Self
from urllib.parse import urlencode

import urllib3

from tests.stack import serverless_rules as rules
from tests.stack.loopback import Request, Response, serve
from tests.stack.serverless_rules import BulkItem, Json, Operation, RefusedError
from tests.stack.signature import signature_problem

ERROR_TYPES = {
    400: "illegal_argument_exception",
    403: "security_exception",
    429: "rejected_execution_exception",
    503: "service_unavailable_exception",
}


class ServerlessProxy:
    """Serves at `url` inside a `with` block. Its attributes and methods may be used while requests are in flight.

    visibility_delay: the refresh interval in seconds. It starts at the first hidden write, and at its end searches
        and GETs see every write so far. With 0 they see writes at once; with `math.inf`, not until it is lowered.
    down: answer everything with 503.
    requests: all that arrived, in order.
    refusals: why each request that broke a rule was refused. Injected faults are not listed.
    """

    url: str

    def __init__(self, upstream_url: str, *, visibility_delay: float = 0) -> None:
        self.visibility_delay = visibility_delay
        self.down = False
        self.requests: list[Request] = []
        self.refusals: list[str] = []

        self._upstream_url = upstream_url
        self._exits = ExitStack()
        self._pool = self._exits.enter_context(urllib3.PoolManager(maxsize=32, retries=False, timeout=60))
        self._closed = threading.Event()
        self._refreshing = threading.Lock()
        self._hidden_since: float | None = None

        self._faults = threading.Condition()
        self._wake_takes = 0.0
        self._awake_at: float | None = 0.0  # None while asleep and undisturbed
        self._throttled = 0
        self._arrivals = 0
        self._unanswered: dict[int, float] = {}
        self._item_failures: list[tuple[int, Callable[[str], bool]]] = []

    def __enter__(self) -> Self:
        self.url = self._exits.enter_context(serve(self._answer))
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self.wake()
        self._exits.close()

    def sleep(self, wake_after: float = math.inf) -> None:
        """Scale to zero. The next request starts the wake-up, and all requests queue until that ends."""
        with self._faults:
            self._wake_takes, self._awake_at = wake_after, None

    def wake(self) -> None:
        with self._faults:
            self._awake_at = 0.0
            self._faults.notify_all()

    def throttle(self, count: int = 1) -> None:
        """Answer the next `count` requests with 429."""
        with self._faults:
            self._throttled = count

    def fail_bulk_items(self, count: int = 1, status: int = 429, where: Callable[[str], bool] = lambda _: True) -> None:
        """Inside a 200, fail the next `count` bulk items whose `_id` satisfies `where`. They are not applied."""
        with self._faults:
            self._item_failures += [(status, where)] * count

    def drop_reply(self, nth: int = 1, hang: float = 0) -> None:
        """Apply the `nth` request from now, then stay silent for `hang` seconds and close its connection."""
        with self._faults:
            self._unanswered[self._arrivals + nth] = hang

    def _answer(self, request: Request) -> Response | None:
        with self._faults:
            self.requests.append(request)
            self._arrivals += 1
            hang = self._unanswered.pop(self._arrivals, None)
        try:
            response = self._respond(request)
        except RefusedError as refusal:
            self.refusals.append(str(refusal))
            response = _error(refusal.status, str(refusal))
        except urllib3.exceptions.HTTPError as error:
            response = _error(502, f"OpenSearch did not answer the proxy: {error}")
        if hang is None:
            return response
        self._closed.wait(min(hang, threading.TIMEOUT_MAX))
        return None

    def _respond(self, request: Request) -> Response:
        if problem := signature_problem(request):
            raise RefusedError(403, problem)
        operation = rules.operation_of(request)
        if fault := self._admit():
            return fault
        try:
            if request.headers.get("content-encoding") == "gzip":
                request = replace(request, body=gzip.decompress(request.body))
            return self._perform(operation, request)
        except (ValueError, gzip.BadGzipFile) as error:
            raise RefusedError(400, f"The body is malformed: {error}") from error

    def _admit(self) -> Response | None:
        """Wait out a wake-up, and return the injected fault that this request meets, if any."""
        with self._faults:
            while not (self.down or self._closed.is_set()):
                if self._awake_at is None:
                    self._awake_at = time.monotonic() + self._wake_takes
                if (remaining := self._awake_at - time.monotonic()) > 0:
                    self._faults.wait(min(remaining, 1))
                elif self._throttled:
                    self._throttled -= 1
                    return _error(429, "Too many requests")
                else:
                    return None
        return _error(503, "The collection is unavailable")

    def _perform(self, operation: Operation, request: Request) -> Response:
        match operation:
            case Operation.BULK:
                return self._bulk(request)
            case Operation.WRITE:
                return self._write(request)
            case Operation.GET:
                return self._read(replace(request, query=urlencode(request.params | {"realtime": "false"})))
            case Operation.SEARCH:
                return self._read(request)
            case Operation.CREATE_INDEX:
                return self._forward(_with_body(request, rules.local_index(request.json())))
            case Operation.PUT_MAPPING:
                return self._forward(_with_body(request, rules.local_mappings(request.json())))
            case Operation.PUT_SETTINGS:
                body = request.json()
                return self._forward(_with_body(request, rules.local_settings(body.get("settings", body))))
            case Operation.OTHER:
                return self._forward(request)

    def _bulk(self, request: Request) -> Response:
        items = rules.bulk_items(request.body)
        failures = {place: failure for place, item in enumerate(items) if (failure := self._item_failure(item))}
        if not failures:
            return self._write(request)
        results: list[Json] = []
        if rest := b"".join(item.lines for place, item in enumerate(items) if place not in failures):
            response = self._write(replace(request, body=rest))
            if response.status != 200:
                return response
            results = response.json().get("items", [])
        for place, failure in failures.items():
            results.insert(place, failure)
        return Response.of({"took": 1, "errors": True, "items": results})

    def _item_failure(self, item: BulkItem) -> Json | None:
        with self._faults:
            for place, (status, where) in enumerate(self._item_failures):
                if where(item.target.get("_id", "")):
                    del self._item_failures[place]
                    return {item.action: item.target | _error(status, "This item was made to fail").json()}
        return None

    def _write(self, request: Request) -> Response:
        if self.visibility_delay:
            self._refresh_if_due()  # or an overdue refresh would reveal this write early
        response = self._forward(request)
        with self._refreshing:
            self._hidden_since = self._hidden_since or time.monotonic()
        return response

    def _read(self, request: Request) -> Response:
        self._refresh_if_due()
        response = self._forward(request)
        if response.status != 200 or not response.body:
            return response
        result = response.json()
        hits = [hit for hit in rules.objects_with("_source", result) if "_index" in hit]
        named = rules.named_fields(request)
        hidden = {index: self._vector_fields(index) - named for index in {hit["_index"] for hit in hits}}
        for hit in hits:
            for path in hidden[hit["_index"]]:
                rules.drop_field(hit["_source"], path)
        return Response.of(result)

    def _refresh_if_due(self) -> None:
        # Only a read can tell when a refresh happened, so no timer is needed.
        with self._refreshing:
            if self._hidden_since and time.monotonic() - self._hidden_since >= self.visibility_delay:
                self._forward(Request("POST", "/_refresh"))
                self._hidden_since = None

    def _vector_fields(self, index: str) -> set[str]:
        found = self._forward(Request("GET", f"/{index}/_mapping")).json()
        return set(rules.vector_fields(found.get(index, {}).get("mappings", {})))

    def _forward(self, request: Request) -> Response:
        url = self._upstream_url + request.path + (f"?{request.query}" if request.query else "")
        headers = {name: request.headers[name] for name in ("content-type", "accept") if name in request.headers}
        reply = self._pool.request(request.method, url, body=request.body or None, headers=headers)
        return Response(reply.status, reply.data, {"Content-Type": reply.headers.get("Content-Type", "text/plain")})


def _with_body(request: Request, body: Json) -> Request:
    return replace(request, headers={"content-type": "application/json"}, body=json.dumps(body).encode())


def _error(status: int, reason: str) -> Response:
    cause = {"type": ERROR_TYPES.get(status, "status_exception"), "reason": reason}
    return Response.of({"error": {"root_cause": [cause], **cause}, "status": status}, status)
