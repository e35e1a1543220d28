from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.interop import differential, sites
from tests.interop.faults import Faults
from tests.interop.lakes import Lake


@pytest.fixture(scope="session")
def catalog(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return differential.write_lake(tmp_path_factory.mktemp("lake"))


@pytest.fixture(scope="session")
def faults(tmp_path_factory: pytest.TempPathFactory) -> Faults:
    return Faults.compile(tmp_path_factory.mktemp("faults"))


@pytest.fixture
def lake(tmp_path: Path) -> Lake:
    """Not created yet."""
    return Lake(tmp_path / "lake")


@pytest.fixture
def site(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """A folder to publish to, not created yet."""
    monkeypatch.setenv("LAKEGLASS_SITE", str(sites.write_page(tmp_path / "page")))
    return tmp_path / "site"


@pytest.fixture
def url(site: Path) -> Iterator[str]:
    with sites.hosted(site) as url:
        yield url
