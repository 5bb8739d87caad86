"""Makes a bucket a brain, by naming its OpenSearch and its queue."""

import re
import time
from contextlib import closing
from dataclasses import asdict, replace
from urllib.parse import urlsplit

from fleetbrain import environment
from fleetbrain.backends.aws.clients import Clients
from fleetbrain.backends.aws.deployment import KEY, Auth, Deployment, Registry
from fleetbrain.backends.aws.engine import Engine
from fleetbrain.backends.aws.followers import FollowersDocument, Search
from fleetbrain.backends.aws.opensearch import SERVERLESS
from fleetbrain.backends.aws.queue import SqsQueue
from fleetbrain.backends.aws.store import S3Store
from fleetbrain.core.errors import Invalid, Unavailable, shown
from fleetbrain.core.ledger import ENTRIES
from fleetbrain.retrieval import analysis
from fleetbrain.retrieval.embedding import DEFAULT_MODEL

_DEFAULT_DIMENSIONS = 384
_MANAGED = re.compile(r"\.(es|aos)\.")
_NEW_COLLECTION_SECONDS = 300  # Its access policy can take that long to hold.
_PAUSE_SECONDS = 5


def configure(
    bucket: str,
    endpoint: str,
    queue_url: str | None = None,
    *,
    auth: Auth | None = None,
    search: Search | None = None,
    clients: Clients | None = None,
) -> Deployment:
    """Safe to run again. Without a queue, whoever writes an entry also indexes it; a known one stays unless it is "".

    A brain that has entries gets no empty index, in which every search would find nothing: `reindex` builds one.
    """
    endpoint, clients = _checked(endpoint), clients or Clients()
    store = S3Store(clients, bucket)
    registry = Registry(store, bucket)
    known = registry.present() if store.get(KEY) else None
    live = known.live if known else registry.new_generation(None, _DEFAULT_DIMENSIONS)
    auth = auth or (known.auth if known and known.endpoint == endpoint else _usual_auth(endpoint))
    queue_url = known.queue_url if known and queue_url is None else queue_url or None
    if queue_url:
        SqsQueue(clients, queue_url).backlog()  # With a mistyped one, writes would silently never be indexed.
    is_empty = not next(store.keys(ENTRIES), None)
    with closing(Engine(clients, endpoint, auth)) as engine:
        _prepare(engine, endpoint, live.name, live.dimensions if is_empty else None)
    store.put(KEY, asdict(Deployment(endpoint, auth, queue_url, live)), None)

    def edit(now: Deployment) -> Deployment:
        # An indexer may not change this document, so its model is named now: the one that it carries.
        model = now.live.model or (DEFAULT_MODEL if queue_url else None)
        return replace(now, endpoint=endpoint, auth=auth, queue_url=queue_url, live=replace(now.live, model=model))

    deployment = registry.change(edit)
    if is_empty:
        FollowersDocument(store).change(terms=analysis.VERSION)
    if search:
        FollowersDocument(store).change(search=search)
    return deployment


def _prepare(engine: Engine, endpoint: str, index: str, dimensions: int | None) -> None:
    deadline = time.monotonic() + (_NEW_COLLECTION_SECONDS if SERVERLESS.search(endpoint) else 0)
    while True:
        try:
            if not engine.names(index) and dimensions:
                engine.create(index, dimensions)
            return
        except Unavailable:
            if time.monotonic() > deadline:
                raise
            time.sleep(_PAUSE_SECONDS)


def _usual_auth(endpoint: str) -> Auth:
    if SERVERLESS.search(endpoint):
        return "aoss"
    if environment.opensearch_login():
        return "basic"
    return "es" if _MANAGED.search(endpoint) else "aoss"  # A server that wants no login ignores a signature.


def _checked(endpoint: str) -> str:
    if "@" in endpoint:
        raise Invalid("the endpoint holds a login, which would be stored; set FLEETBRAIN_OPENSEARCH_LOGIN instead")
    try:
        url = urlsplit(endpoint)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0 and not (url.query or url.fragment)
    except ValueError:
        usable = False
    if not usable:
        raise Invalid(f"{shown(endpoint)} is not the address of an OpenSearch; write it as https://HOST[:PORT]")
    return endpoint.rstrip("/")
