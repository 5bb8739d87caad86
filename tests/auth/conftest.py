import pytest

from tests.auth.site import Site


@pytest.fixture
def site(fake_services):
    return Site(fake_services)
