"""Published sites: made by `lakeglass publish`, served on loopback, and read by DuckDB."""

import io
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from gzip import compress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tests.fixtures import duck
from tests.interop import cli


@dataclass
class Habits:
    """Those of a good host, by default."""

    ranges: bool = True
    cors: bool = True
    # The endings of the files that it sends gzipped.
    gzips: tuple[str, ...] = (".js",)
    answers_missing_with_page: bool = False
    types: dict[str, str] = field(default_factory=dict)


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, *arguments: Any, habits: Habits, directory: Path) -> None:
        self.habits = habits
        with suppress(ConnectionError):
            super().__init__(*arguments, directory=directory)

    def send_head(self) -> Any:
        path = Path(self.translate_path(self.path))
        if not path.exists() and self.habits.answers_missing_with_page:
            path = Path(self.directory, "index.html")
        if not path.is_file():
            return super().send_head()
        body, status = path.read_bytes(), 200
        headers = {"Content-Type": self.habits.types.get(path.suffix, self.guess_type(path))}
        if path.suffix in self.habits.gzips and "gzip" in self.headers.get("Accept-Encoding", ""):
            body, headers["Content-Encoding"] = compress(body, mtime=0), "gzip"
        if self.habits.ranges and (span := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))):
            start, end = int(span[1]), min(int(span[2]) + 1, len(body))
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{len(body)}"
            body, status = body[start:end], 206
        if self.habits.cors:
            headers["Access-Control-Allow-Origin"] = "*"
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        return io.BytesIO(body)

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def hosted(folder: Path, habits: Habits | None = None) -> Iterator[str]:
    """Gives the folder's URL, with no slash at its end."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, habits=habits or Habits(), directory=folder)) as host:
        Thread(target=host.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}"
        finally:
            host.shutdown()


def write_page(folder: Path, build: str = "1") -> Path:
    """Stands in for the built page, which the browser tests publish."""
    files = {
        "index.html": f'<!doctype html><meta name="lakeglass-link" content=""><script src="assets/{build}/page.js">',
        f"assets/{build}/page.js": "// The page",
        f"assets/{build}/reader.wasm.gz": "\0asm and more",
        "sample/catalog.sqlite": "",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def command(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([cli.binary(), *arguments], capture_output=True, text=True, timeout=cli.TIMEOUT_SECONDS)


def publish(catalog: Path | str, site: Path, url: str, *options: str) -> str:
    """Gives the statement that it prints for DuckDB."""
    return cli.run("publish", catalog, site, "--site-url", url, *options).splitlines()[-1]


@cache
def web_session() -> duck.Connection:
    return duck.connect("httpfs").execute("SET GLOBAL enable_external_file_cache = false")


@contextmanager
def attached(statement: str) -> Iterator[duck.Connection]:
    with web_session().cursor() as db:
        db.execute(f"{statement} USE lake")
        try:
            yield db
        finally:
            db.execute("USE memory; DETACH lake")


def everything_in(site: Path) -> bytes:
    """Each file's name and bytes, and what those hold once decompressed."""
    parts = []
    for path in (path for path in site.rglob("*") if path.is_file()):
        parts += [str(path.relative_to(site)).encode(), path.read_bytes()]
        if path.suffix == ".zst":
            parts.append(pa.CompressedInputStream(pa.memory_map(str(path)), "zstd").read())
        elif path.suffix == ".parquet":
            parts.append(repr(pq.ParquetFile(path).read().to_pylist()).encode())
    return b"\n".join(parts)
