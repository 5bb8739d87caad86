"""Makes one call to S3, SQS or OpenSearch go wrong, below the retries of boto3 and of our own client."""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import opensearchpy
import pytest
import urllib3
from botocore.awsrequest import AWSResponse
from botocore.exceptions import ReadTimeoutError
from botocore.httpsession import URLLib3Session

Kind = Literal["error", "timeout", "unanswered", "killed"]


class Killed(BaseException):
    """The process is gone: no `except Exception` sees this."""


class Faults:
    """error, timeout: the call is not applied, however often it is sent. unanswered: it is applied, and its first
    reply is lost. killed: it is applied, and nothing after it is."""

    def __init__(self, monkeypatch: pytest.MonkeyPatch) -> None:
        self.struck = False
        self.meanwhile: Callable[[], object] = lambda: None
        """Runs after an unanswered call has been applied."""
        self._lock = threading.Lock()
        self._kind: Kind | None = None
        self._countdown = 0
        self._victim: object = None
        send, perform = URLLib3Session.send, opensearchpy.Urllib3HttpConnection.perform_request

        def to_aws(session: Any, request: Any) -> Any:
            match self._fault((request.method, request.url), lambda: send(session, request)):
                case "error":
                    return aws_error(request, 500, "InternalError")
                case "timeout" | "unanswered":
                    raise ReadTimeoutError(endpoint_url=request.url)
            return send(session, request)

        def to_opensearch(connection: Any, method: str, url: str, *rest: Any) -> Any:
            match self._fault((method, url), lambda: perform(connection, method, url, *rest)):
                case "error":
                    raise opensearchpy.TransportError(500, "internal", {})
                case "timeout" | "unanswered":
                    raise opensearchpy.ConnectionTimeout("TIMEOUT", "timed out", None)
            return perform(connection, method, url, *rest)

        monkeypatch.setattr(URLLib3Session, "send", to_aws)
        monkeypatch.setattr(opensearchpy.Urllib3HttpConnection, "perform_request", to_opensearch)
        monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
        monkeypatch.setattr("botocore.retries.standard.RetryQuotaChecker.acquire_retry_quota", lambda *_: True)
        monkeypatch.setattr("fleetbrain.backends.aws.opensearch._FIRST_PAUSE", 0.0001)

    @contextmanager
    def at(self, nth: int, kind: Kind) -> Iterator[None]:
        """Counting from 1. For `unanswered` only writes count, since an unanswered read is a timeout."""
        self.struck, self._kind, self._countdown, self._victim = False, kind, nth, None
        try:
            yield
        finally:
            self._kind = None

    def _fault(self, call: tuple[str, str], apply: Callable[[], object]) -> Kind | None:
        with self._lock:
            if not (kind := self._kind) or (kind == "unanswered" and not _writes(*call)):
                return None
            if self.struck and kind == "killed":
                raise Killed
            self._countdown -= 1
            if self._countdown:
                return kind if call == self._victim and kind != "unanswered" else None
            self.struck, self._victim = True, call
        if kind in ("unanswered", "killed"):
            apply()
            self.meanwhile()
        if kind == "killed":
            raise Killed
        return kind


def aws_error(request: Any, status: int, code: str) -> AWSResponse:
    body = io.BytesIO(f"<Error><Code>{code}</Code><Message>injected</Message></Error>".encode())
    return AWSResponse(request.url, status, {}, urllib3.HTTPResponse(body, preload_content=False))


def _writes(method: str, url: str) -> bool:
    return method not in ("GET", "HEAD") and not url.endswith("/_search")


@pytest.fixture
def faults(monkeypatch: pytest.MonkeyPatch) -> Faults:
    return Faults(monkeypatch)
