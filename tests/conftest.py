"""No test sees the user's brain, keys or AWS account. Only the model's folder is shared, so it downloads once."""

import gc
import os
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from fleetbrain import environment
from fleetbrain.backends.sqlite.backend import SqliteBackend
from fleetbrain.core import meter
from fleetbrain.retrieval.embedding import DEFAULT_MODEL, load_embedder
from fleetbrain.services import Services
from tests.fakes import FakeEmbedder
from tests.helpers import agent

pytest_plugins = ["tests.stack.fixtures", "tests.stack.cloud", "tests.stack.faults"]

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

MODEL_CACHE = environment.model_cache()
for _name in [name for name in os.environ if name.startswith(("FLEETBRAIN_", "SP_"))]:
    if not _name.startswith("FLEETBRAIN_TEST_"):
        del os.environ[_name]
os.environ["FLEETBRAIN_MODEL_CACHE"] = str(MODEL_CACHE)
gc.set_threshold(50_000)  # As the command line does.
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads spin, and the workers have no core to spare.


def pytest_addoption(parser):
    parser.addoption("--keep-release-fixtures", action="store_true", help="see tests/proof/release_1_0/release.py")


@pytest.fixture(autouse=True)
def _own_folders(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("FLEETBRAIN_TARGET", str(folder / "default.db"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    yield
    for each in list(meter.OPEN):  # Or its timer would write in the middle of another test.
        each.take()


@pytest.fixture(scope="session")
def model():
    return load_embedder(DEFAULT_MODEL, MODEL_CACHE)


@pytest.fixture
def path(tmp_path):
    """Where the embedded brain is."""
    return tmp_path / "brain.db"


@pytest.fixture
def embedded_backend(path):
    with closing(SqliteBackend(str(path))) as backend:
        yield backend


@pytest.fixture
def backend(request):
    """The embedded home; or each home in turn, for a test that is marked `both_homes`."""
    backend = request.getfixturevalue(f"{getattr(request, 'param', 'embedded')}_backend")
    backend.store.create()
    return backend


@pytest.fixture
def services(backend, model):
    return Services(backend, lambda _: model)


@pytest.fixture
def brain(services):
    return agent(services, "ada", "admin")


@pytest.fixture
def fake():
    return FakeEmbedder()


@pytest.fixture
def fake_services(backend, fake):
    """As `services`, with the fake model."""
    return Services(backend, lambda _: fake, fake.name)


@pytest.fixture
def local(embedded_backend, fake):
    """The embedded home with the fake model, for tests in which neither the home nor the model is the point."""
    embedded_backend.store.create()
    return Services(embedded_backend, lambda _: fake, fake.name)


@pytest.fixture
def without_ocr(monkeypatch):
    """As in a default install."""
    monkeypatch.setattr("fleetbrain.readers.ocr.is_installed", lambda: False)
