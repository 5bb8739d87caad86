"""HTTP API events to the routes that `fleetbrain serve` has too, with one line of log for each."""

import base64
import time
from functools import cache

from aws_lambda_powertools.utilities.typing import LambdaContext
from mangum import Mangum
from starlette.types import ASGIApp, Receive, Scope, Send

from fleetbrain import environment
from fleetbrain.auth.gate import Gate
from fleetbrain.auth.sign_in import CLIENT_HOSTS, SignIn
from fleetbrain.core import limits
from fleetbrain.core.errors import Forbidden, Invalid, NotFound, Unauthorized, Unavailable
from fleetbrain.server.call import SCOPE_KEY, SECONDS_KEY, Call
from fleetbrain.server.lambdas import runtime
from fleetbrain.server.lambdas.runtime import logger
from fleetbrain.server.routes import create_app

# Lambda returns 6 MiB, counted after it has escaped the body as JSON, which can double it. Base64 always fits.
_PLAIN_BYTES = 2 * limits.MIB
_GATEWAY_SECONDS = 29
"""It gives up after 30."""


def http_handler(only_tool: str | None = None) -> runtime.Handler:
    """The handler of a function that serves every route, or `POST /v1/<only_tool>` and nothing else."""

    @cache
    def adapter() -> Mangum:
        services = runtime.services()
        sign_in = SignIn(client_hosts=environment.client_hosts() or CLIENT_HOSTS, deployed=True)
        app = create_app(services, Gate(services.store), only_tool, sign_in=sign_in)
        return Mangum(_leaving_call(app), lifespan="off")  # type: ignore[arg-type]

    def handler(event: runtime.Event, context: LambdaContext) -> runtime.Event:
        if event == runtime.SCHEDULED:
            return runtime.keep_warm()
        started, event = time.monotonic(), dict(event)
        reply = adapter()(event, context)  # type: ignore[arg-type]
        _record(event.get(SCOPE_KEY), reply["statusCode"], event["requestContext"]["requestId"], started)
        if not reply["isBase64Encoded"] and len(body := reply["body"].encode()) > _PLAIN_BYTES:
            reply |= {"body": base64.b64encode(body).decode(), "isBase64Encoded": True}
        return reply

    return runtime.observed(handler)


def _leaving_call(app: ASGIApp) -> ASGIApp:
    """The app, made to leave each request's `Call` in its event."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        # The gateway's clock has been running since before this function started.
        waited = time.time() - scope["aws.event"]["requestContext"].get("timeEpoch", 0) / 1_000
        scope[SECONDS_KEY] = _GATEWAY_SECONDS - (waited if 0 < waited < _GATEWAY_SECONDS else 0)
        await app(scope, receive, send)
        scope["aws.event"][SCOPE_KEY] = scope.get(SCOPE_KEY)

    return wrapped


def _record(call: Call | None, status: int, request_id: str, started: float) -> None:
    error = call.error if call else None
    outcome = error.code if error else "ok" if status < 400 else NotFound.code if status == 404 else Invalid.code
    line: dict[str, object] = {
        "request_id": request_id,
        "status": status,
        "ms": int((time.monotonic() - started) * 1e3),
        "outcome": outcome,
    }
    if call and call.caller:
        line |= {"agent": call.caller.agent_id, "tool": call.tool}
    if isinstance(error, Unavailable):  # The other errors quote the caller's input.
        line["cause"] = str(error)
    logger.info("answered", extra=line)
    runtime.count("Unavailable", int(isinstance(error, Unavailable)))
    runtime.count("Refused", int(isinstance(error, Unauthorized | Forbidden)))
