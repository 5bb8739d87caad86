from contextlib import closing

import pytest

from fleetbrain.auth.keys import create_key, revoke_key
from fleetbrain.wiring import open_services
from tests.helpers import serving


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """`fleetbrain serve` on a brain with keys: `server.keys` has one of each scope, and a revoked one."""
    path = tmp_path_factory.mktemp("served") / "brain.db"
    with closing(open_services(str(path))) as services:
        keys = {
            scope: create_key(services.store, f"{scope}-agent", "ss1", scope)[1] for scope in ("read", "write", "admin")
        }
        revoked, keys["revoked"] = create_key(services.store, "former-agent", "ss1", "admin")
        revoke_key(services.store, revoked.key_id)
    with serving(path) as process:
        process.keys, process.path = keys, path
        yield process
