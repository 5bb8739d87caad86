"""An emulator's S3 at the speed of the real one, with a count of its requests."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.stack.loopback import Request, Response, serve
from tests.stack.ministack import connections

GET_SECONDS = 0.030
PUT_SECONDS = 0.100
BYTES_A_SECOND = 78e6

_PER_HOP = {"connection", "content-length", "transfer-encoding", "date", "server", "expect", "host"}


@dataclass
class SlowS3:
    url: str = ""
    requests: Counter[str] = field(default_factory=Counter)
    """By price: `GET`, or `PUT`, which is also that of a LIST. A DELETE is free."""


@contextmanager
def slow_s3(endpoint: str) -> Iterator[SlowS3]:
    s3 = SlowS3()

    def answer(request: Request) -> Response:
        started, reads = time.monotonic(), request.method in ("GET", "HEAD")
        if request.method != "DELETE":
            s3.requests["GET" if reads and "prefix" not in request.params else "PUT"] += 1
        # A write takes effect late in its time, so that writers collide as they would.
        time.sleep(0 if reads else PUT_SECONDS * 0.8)
        headers = {name: value for name, value in request.headers.items() if name not in _PER_HOP}
        url = f"{endpoint}{request.path}?{request.query}"
        reply = pool.request(request.method, url, body=request.body or None, headers=headers, decode_content=False)
        takes = (GET_SECONDS if reads else PUT_SECONDS) + (len(request.body) + len(reply.data)) / BYTES_A_SECOND
        time.sleep(max(0, started + takes - time.monotonic()))
        return Response(reply.status, reply.data, {k: v for k, v in reply.headers.items() if k.lower() not in _PER_HOP})

    with connections(endpoint) as pool, serve(answer) as s3.url:
        yield s3
