"""Checks a request's SigV4 signature as OpenSearch Serverless does."""

import hashlib
import re
from urllib.parse import parse_qsl

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from tests.stack.aws import REGION, SECRET_KEY
from tests.stack.loopback import Request

SERVICE = "aoss"
SECRETS: dict[str, str] = {}
"""Secret keys by key id, where it is not the dummy one."""
AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key>[^/]+)/\d{8}/(?P<scope>[^/]+/[^/]+)/aws4_request, ?"
    r"SignedHeaders=(?P<headers>[^,]+), ?Signature=(?P<signature>[0-9a-f]{64})"
)


def signature_problem(request: Request) -> str | None:
    """Why the signature is unacceptable, or None. Any key id will do, because MiniStack gives handlers its own."""
    claim = AUTHORIZATION.fullmatch(request.headers.get("authorization", ""))
    if not claim or "x-amz-date" not in request.headers:
        return "The request is not signed with SigV4"
    if claim["scope"] != f"{REGION}/{SERVICE}":
        return f"The credential is scoped to {claim['scope']}, not {REGION}/{SERVICE}"
    if "transfer-encoding" in request.headers:
        return "A chunked body cannot be verified"
    if request.headers.get("x-amz-content-sha256") != hashlib.sha256(request.body).hexdigest():
        return "x-amz-content-sha256 is missing, or is not the SHA-256 of the body"
    names = claim["headers"].split(";")
    if "host" not in names or not request.headers.keys() >= set(names):
        return f"The signed headers must include host, and all be sent: {claim['headers']}"

    signed = AWSRequest(
        request.method,
        f"http://{request.headers['host']}{request.path}",
        headers={name: request.headers[name] for name in names},
        data=request.body,
        params=parse_qsl(request.query, keep_blank_values=True),
    )
    signed.context["timestamp"] = request.headers["x-amz-date"]
    signer = SigV4Auth(Credentials(claim["key"], SECRETS.get(claim["key"], SECRET_KEY)), SERVICE, REGION)
    expected = signer.signature(signer.string_to_sign(signed, signer.canonical_request(signed)), signed)
    return None if claim["signature"] == expected else "The signature does not match the request"
