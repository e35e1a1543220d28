from pathlib import Path

import pytest

from tests.interop import differential


@pytest.fixture(scope="session")
def catalog(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return differential.write_lake(tmp_path_factory.mktemp("lake"))
