"""A server's routes in this process, and clients of it with keys of their own."""

from unittest import mock

from starlette.testclient import TestClient

from fleetbrain import Brain
from fleetbrain.auth.gate import Gate
from fleetbrain.auth.keys import create_key
from fleetbrain.backends.remote import Remote
from fleetbrain.core.errors import Unreachable
from fleetbrain.replication.replica import Replica
from fleetbrain.server.routes import create_app
from tests.helpers import OPERATOR

URL = "http://127.0.0.1:8765"


class Site:
    def __init__(self, services, **options):
        self.services = services
        self.http = TestClient(create_app(services, Gate(services.store), **options), URL, follow_redirects=False)
        self.requests = []
        self.breaks = lambda path: False

    def key(self, name, *libraries, scope="admin", **limits):
        return create_key(self.services.store, name, "ship", scope, libraries=libraries, **limits)[1]

    def post(self, key, path, body=None, **headers):
        return self.http.post(path, json=body or {}, headers={"Authorization": f"Bearer {key}", **headers})

    def remote(self, key):
        def post(url, content, headers):
            self.requests.append(path := url.removeprefix(URL))
            if self.breaks(path):
                raise Unreachable("the line is cut")
            return self.http.post(url, content=content, headers=headers | {"Authorization": f"Bearer {key}"})

        remote = Remote(URL, key)
        remote._client = mock.Mock(post=post)
        return remote

    def brain(self, key, replica=None):
        if replica:
            return Brain(Replica(self.remote(key), URL, str(replica), self.services.indexer.models), OPERATOR)
        return Brain(self.remote(key), OPERATOR)


def key_id(key):
    return key.split("_")[1]
