"""The proxy's own rules: the cloud tests are only as strict as it is."""

import math
import time
from typing import Any

import pytest
import urllib3
from botocore.credentials import Credentials
from opensearchpy import ConnectionError, ConnectionTimeout, OpenSearch, TransportError, Urllib3AWSV4SignerAuth

from tests.stack.aws import ACCESS_KEY, REGION, SECRET_KEY
from tests.stack.serverless_proxy import ServerlessProxy
from tests.stack.serverless_rules import MAX_BULK_BYTES

VECTOR = {"type": "knn_vector", "dimension": 2, "space_type": "cosinesimil", "compression_level": "1x"}


def signer(service: str = "aoss", secret: str = SECRET_KEY) -> Urllib3AWSV4SignerAuth:
    return Urllib3AWSV4SignerAuth(Credentials(ACCESS_KEY, secret), REGION, service)


def definition(settings: dict[str, Any] | None = None, **vector: Any) -> dict[str, Any]:
    properties = {"kind": {"type": "keyword"}, "vector": VECTOR | vector}
    return {"settings": {"index.knn": True, **(settings or {})}, "mappings": {"properties": properties}}


def put(client: OpenSearch, **documents: dict[str, Any]) -> Any:
    lines = [line for name, document in documents.items() for line in ({"index": {"_id": name}}, document)]
    return client.bulk(index="notes", body=lines)


def visible(client: OpenSearch) -> set[str]:
    return {hit["_id"] for hit in client.search(index="notes")["hits"]["hits"]}


def status_of(client: OpenSearch, method: str, path: str, body: Any = None, **params: str) -> Any:
    with pytest.raises(TransportError) as refusal:
        client.transport.perform_request(method, path, params=params, body=body)
    return refusal.value.status_code


@pytest.fixture
def client(serverless: ServerlessProxy) -> OpenSearch:
    return OpenSearch(serverless.url, http_auth=signer(), max_retries=0, timeout=60)


@pytest.fixture
def notes(client: OpenSearch) -> OpenSearch:
    client.indices.create(index="notes", body=definition())
    return client


@pytest.mark.parametrize(
    "operation",
    [
        "GET /",
        "GET /_cluster/health",
        "PUT /_bulk",
        "POST /_mget",
        "POST /_reindex",
        "POST /_search/scroll",
        "POST /notes/_refresh",
        "POST /notes/_update/a",
        "POST /notes/_delete_by_query",
    ],
)
def test_unlisted_operations_do_not_exist(serverless: ServerlessProxy, client: OpenSearch, operation: str) -> None:
    method, path = operation.split()
    assert status_of(client, method, path) == 404
    assert operation in serverless.refusals[0]


@pytest.mark.parametrize("params", [{"refresh": "true"}, {"refresh": "wait_for"}, {"version_type": "external"}])
def test_writes_cannot_refresh_or_be_conditional(
    serverless: ServerlessProxy, client: OpenSearch, params: dict[str, str]
) -> None:
    assert status_of(client, "PUT", "/notes/_doc/a", {"kind": "x"}, **params) == 400
    assert serverless.refusals


@pytest.mark.parametrize(
    "body",
    [
        definition(method={"name": "hnsw", "engine": "lucene"}),
        definition(mode="in_memory"),
        definition(compression_level="4x"),
        definition({"index.knn": False}),
        definition({"number_of_shards": 1}),
        definition({"index": {"refresh_interval": "1s"}}),
    ],
)
def test_the_service_chooses_engine_shards_and_refresh(
    serverless: ServerlessProxy, client: OpenSearch, body: dict[str, Any]
) -> None:
    assert status_of(client, "PUT", "/notes", body) == 400
    assert serverless.refusals


@pytest.mark.parametrize("auth", [None, signer(service="es"), signer(secret="wrong")])
def test_requests_must_be_signed_for_serverless(serverless: ServerlessProxy, auth: Any) -> None:
    assert status_of(OpenSearch(serverless.url, http_auth=auth), "GET", "/_search") == 403


def test_the_signature_covers_the_body_and_needs_its_hash(serverless: ServerlessProxy) -> None:
    url = f"{serverless.url}/_count"
    headers = {"Content-Type": "application/json", **signer()("POST", url, b"{}")}
    unhashed = {name: value for name, value in headers.items() if name.lower() != "x-amz-content-sha256"}
    assert urllib3.request("POST", url, body=b"{}", headers=headers).status == 200
    assert urllib3.request("POST", url, body=b"{ }", headers=headers).status == 403
    assert urllib3.request("POST", url, body=b"{}", headers=unhashed).status == 403
    assert urllib3.request("POST", url, body=iter([b"{}"]), headers=headers).status == 403


def test_compressed_bodies_and_encoded_ids_pass(serverless: ServerlessProxy, notes: OpenSearch) -> None:
    client = OpenSearch(serverless.url, http_auth=signer(), http_compress=True)
    put(client, **{"a/b c#é": {"kind": "x", "vector": [1, 0]}})
    found = client.get(index="notes", id="a/b c#é", _source_includes="kind,vector")
    assert found["_source"] == {"kind": "x", "vector": [1, 0]}


def test_an_oversized_bulk_is_refused(client: OpenSearch) -> None:
    with pytest.raises(TransportError, match="413"):
        put(client, a={"text": "x" * MAX_BULK_BYTES})


@pytest.mark.parametrize(("space", "score"), [("cosinesimil", 0.8), ("innerproduct", 1.6)])
def test_knn_filters_before_it_takes_the_nearest(client: OpenSearch, space: str, score: float) -> None:
    method = {"name": "hnsw", "parameters": {"m": 16, "ef_search": 100}}
    client.indices.create(index="notes", body=definition(space_type=space, method=method))
    put(client, near={"kind": "x", "vector": [1, 0]}, far={"kind": "y", "vector": [0.6, 0.8]})
    query = {"knn": {"vector": {"vector": [1, 0], "k": 1, "filter": {"term": {"kind": "y"}}}}}
    (hit,) = client.search(index="notes", body={"query": query})["hits"]["hits"]
    assert (hit["_id"], hit["_score"]) == ("far", pytest.approx(score))


@pytest.mark.parametrize(
    ("source", "fields"),
    [
        (True, {"kind"}),
        (["*"], {"kind"}),
        (["vector"], {"vector"}),
        ({"includes": ["*", "vector"]}, {"kind", "vector"}),
    ],
)
def test_vectors_come_back_only_when_named(notes: OpenSearch, source: Any, fields: set[str]) -> None:
    put(notes, a={"kind": "x", "vector": [1, 0]})
    (hit,) = notes.search(index="notes", body={"_source": source})["hits"]["hits"]
    assert hit["_source"].keys() == fields


def test_reads_trail_writes(serverless: ServerlessProxy, notes: OpenSearch) -> None:
    serverless.visibility_delay = math.inf
    put(notes, a={})
    assert not notes.exists(index="notes", id="a")
    assert visible(notes) == set()

    serverless.visibility_delay = 0.05
    time.sleep(0.05)
    assert notes.exists(index="notes", id="a")
    assert visible(notes) == {"a"}


def test_requests_queue_while_the_collection_wakes(serverless: ServerlessProxy, notes: OpenSearch) -> None:
    serverless.sleep()
    with pytest.raises(ConnectionTimeout):
        notes.count(index="notes", request_timeout=0.1)
    serverless.wake()

    serverless.sleep(wake_after=0.3)
    started = time.monotonic()
    assert visible(notes) == set()
    assert time.monotonic() - started >= 0.3


def test_outages_and_throttling_pass_and_are_logged(serverless: ServerlessProxy, client: OpenSearch) -> None:
    serverless.down = True
    assert status_of(client, "GET", "/_count") == 503
    serverless.down = False
    serverless.throttle(2)
    assert [status_of(client, "GET", "/_count") for _ in range(2)] == [429, 429]
    client.count()
    assert [request.path for request in serverless.requests] == ["/_count"] * 4
    assert serverless.refusals == []


def test_a_bulk_item_fails_alone(serverless: ServerlessProxy, notes: OpenSearch) -> None:
    serverless.fail_bulk_items(where=lambda name: name == "b")
    result = put(notes, a={}, b={}, c={})
    assert result["errors"]
    assert [item["index"]["status"] for item in result["items"]] == [201, 429, 201]
    assert visible(notes) == {"a", "c"}
    assert not put(notes, b={})["errors"]


def test_an_unanswered_write_was_still_applied(serverless: ServerlessProxy, notes: OpenSearch) -> None:
    serverless.drop_reply(nth=2)
    put(notes, a={})
    with pytest.raises(ConnectionError):
        put(notes, b={})
    assert visible(notes) == {"a", "b"}
