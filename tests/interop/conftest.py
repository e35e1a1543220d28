from pathlib import Path

import pytest

from tests.interop import differential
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
