"""A lake that tests write to: through the `lakeglass` command, through its shell, and through DuckDB."""

import json
import os
import pty
import select
import shutil
import sqlite3
import subprocess
import tempfile
import tty
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tests.fixtures import duck
from tests.interop import cli

Rows = list[tuple[Any, ...]]
# Whether to try every combination, where a quick run takes them in rotation.
IS_THOROUGH = "LAKEGLASS_SEEDS" in os.environ


class Refusal(Exception):
    """What lakeglass said when it failed."""


def rows_of(json_lines: bytes) -> Rows:
    return [tuple(json.loads(line).values()) for line in json_lines.splitlines()]


def start(*arguments: str | Path, **options: Any) -> subprocess.Popen[bytes]:
    return subprocess.Popen([cli.binary(), *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def finish(process: subprocess.Popen[bytes]) -> bytes:
    output, errors = process.communicate(timeout=cli.TIMEOUT_SECONDS)
    assert process.returncode >= 0 and b"panicked" not in errors, errors.decode()
    if process.returncode != 0:
        raise Refusal((errors + output).decode())
    return output


def lakeglass(*arguments: str | Path, **options: Any) -> bytes:
    return finish(start(*arguments, **options))


def contents(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@dataclass(frozen=True)
class Lake:
    """`catalog.sqlite` and `data/` in a folder."""

    folder: Path

    @property
    def catalog(self) -> Path:
        return self.folder / "catalog.sqlite"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    def create(self, script: str = "") -> Self:
        lakeglass("init", self.catalog, "--data-path", "data/")
        if script:
            self.sql(script)
        return self

    def copy(self, folder: Path) -> "Lake":
        return Lake(shutil.copytree(self.folder, folder))

    def in_sqlite(self, statement: str) -> Rows:
        with closing(sqlite3.connect(self.catalog)) as sqlite, sqlite:
            return sqlite.execute(statement).fetchall()

    def sql(self, script: str, **options: Any) -> Rows:
        return rows_of(lakeglass("sql", self.catalog, script, "--format", "jsonl", **options))

    def check(self) -> None:
        lakeglass("check", self.catalog)

    def files(self) -> set[Path]:
        return {path for path in self.data.rglob("*") if path.is_file()}

    def attachment(self, *options: str) -> str:
        """DuckDB's statements, which work from any folder."""
        settings = ", ".join([f"DATA_PATH {duck.literal(f'{self.data}/')}", "OVERRIDE_DATA_PATH true", *options])
        return f"ATTACH {duck.literal(f'ducklake:sqlite:{self.catalog}')} AS lake ({settings}); USE lake"

    def duckdb(self, *options: str) -> duck.Connection:
        return duck.connect().execute(self.attachment(*options))

    def ask_duckdb(self, *queries: str) -> list[Rows]:
        """In a session that is kept, since a new one is slow to start."""
        with duck.scratch().cursor() as db:
            db.execute(self.attachment())
            try:
                return [db.execute(query).fetchall() for query in queries]
            finally:
                db.execute("USE memory; DETACH lake")

    def read(self, query: str) -> Rows:
        """What DuckDB and lakeglass both answer, of a lake that is sound."""
        self.check()
        [rows] = self.ask_duckdb(query)
        assert self.sql(query) == rows
        return rows


class Shell:
    """`lakeglass sql` on a terminal, which keeps its session and any transaction between statements."""

    def __init__(self, lake: Lake) -> None:
        self.lake = lake
        self.open()

    def open(self) -> None:
        self.keyboard, terminal = pty.openpty()
        # A terminal that edits lines cuts long ones.
        tty.setraw(terminal)
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        environment = os.environ | {"TERM": "dumb", "LAKEGLASS_HISTORY": str(self.lake.catalog / "nowhere")}
        command: list[str | Path] = [cli.binary(), "sql", self.lake.catalog, "--format", "jsonl"]
        self.process = subprocess.Popen(
            command, stdin=terminal, stdout=subprocess.PIPE, stderr=self.errors, env=environment
        )
        os.close(terminal)
        self.answer()

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.errors.close()
        os.close(self.keyboard)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __call__(self, line: str) -> Rows:
        with open(self.keyboard, "wb", closefd=False) as keyboard:
            keyboard.write(f"{line};\n".encode())
        return self.answer()

    def answer(self) -> Rows:
        assert self.process.stdout
        screen, output = self.process.stdout.fileno(), b""
        while not output.endswith((b"lake> ", b"lake*> ")):
            assert select.select([screen], [], [], cli.TIMEOUT_SECONDS)[0], "The shell hangs"
            more = os.read(screen, 1 << 16)
            assert more, f"The shell has ended: {self.messages()}"
            output += more
        messages = self.messages()
        assert "panicked" not in messages, messages
        if "error: " in messages:
            raise Refusal(messages)
        return rows_of(output[: output.rindex(b"lake")])

    def messages(self) -> str:
        self.errors.seek(0)
        text = self.errors.read().decode()
        self.errors.seek(0)
        self.errors.truncate()
        return text
