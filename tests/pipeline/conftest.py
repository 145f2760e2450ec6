import pytest

from tests.pipeline.corpus import Site


@pytest.fixture(scope="module", autouse=True)
def no_cluster():
    """Keeps the tests off any cluster that the developer has running."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ADDRESS", "local")
        yield


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture
def any_site(any_uri):
    """On disk, and again on S3."""
    return Site(any_uri)
