from contextlib import closing

import pytest

from fleetbrain.fleet.keys import create_key, revoke_key
from fleetbrain.targets import open_home
from tests.helpers import serving


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """`fleetbrain serve` on a brain with keys: `server.keys` has one of each scope, and a revoked one."""
    path = tmp_path_factory.mktemp("served") / "brain.db"
    with closing(open_home(str(path))) as home:
        keys = {
            scope: create_key(home.store, f"{scope}-agent", "ss1", scope)[1] for scope in ("read", "write", "admin")
        }
        revoked, keys["revoked"] = create_key(home.store, "former-agent", "ss1", "admin")
        revoke_key(home.store, revoked.key_id)
    with serving(path) as process:
        process.keys, process.path = keys, path
        yield process
