"""A statement that writes means what it means in DuckDB."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from tests.interop.differential import Query
from tests.interop.twins import ATTACH, Twins

STEP = re.compile(
    r"^-- # (?P<title>.*?)$|^(?!--|$)(?P<sql>.*?);(?:\s+-- (?P<mark>error|refused|by DuckDB|in DuckDB: .*?))?$",
    re.MULTILINE | re.DOTALL,
)


def read_scripts() -> dict[str, list[Query]]:
    scripts: dict[str, list[Query]] = {}
    for path in sorted((Path(__file__).parent / "scripts").glob("*.sql")):
        text = path.read_text()
        for match in STEP.finditer(text):
            if match["title"]:
                steps = scripts[f"{path.stem}: {match['title']}"] = []
            else:
                line = text.count("\n", 0, match.start()) + 1
                steps.append(Query(f"{path.name}:{line}", match["sql"], match["mark"]))
    return scripts


SCRIPTS = read_scripts()


@pytest.mark.parametrize("title", SCRIPTS)
def test_a_script_does_what_it_does_in_duckdb(title: str, tmp_path: Path) -> None:
    steps = SCRIPTS[title]
    if not steps[0].sql.startswith("INSTALL"):
        steps = [Query("the start", ATTACH, None), Query("the start", "USE lake", None), *steps]
    with closing(Twins(tmp_path)) as twins:
        faults = [f"{step.place} {step.sql} => {fault}" for step in steps if (fault := twins.run(step))]
        faults = faults or list(twins.differences(with_row_ids=not title.endswith("any row ids")))
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
