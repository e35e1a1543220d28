"""The shell, typed into as a person would."""

import os
import pty
import subprocess
import termios
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.interop import cli
from tests.interop.answers import Answer
from tests.interop.shell import read_until

UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"


@contextmanager
def terminal(catalog: Path, *options: str) -> Iterator[Callable[..., None]]:
    """Gives a function that types, and then waits for each text in turn to be shown."""
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 120))
    process = subprocess.Popen(
        [cli.binary(), "sql", catalog, *options],
        env={**os.environ, "TERM": "xterm", "LAKEGLASS_HISTORY": str(catalog.with_name("history"))},
        preexec_fn=lambda: os.login_tty(device),
    )

    def press(keys: str, *shown: str) -> None:
        os.write(screen, keys.encode())
        for text in shown:
            read_until(screen, text.encode(), step=1)

    try:
        press("", "lake> ")
        yield press
        assert process.wait(cli.TIMEOUT_SECONDS) == 0
    finally:
        process.kill()
        os.close(screen)
        os.close(device)


def test_the_shell_commits_only_what_was_finished(tmp_path: Path) -> None:
    catalog = tmp_path / "lake.sqlite"
    subprocess.run([cli.binary(), "init", catalog], check=True)
    with terminal(catalog, "--author", "Ann") as press:
        press("CREATE TABLE t AS\r", "…> ")
        press("SELECT 'a;\r", "…> ")
        press("b' AS note;\r", "Committed snapshot 1 (1 row)", "lake> ")
        press("DELETE FROM t\r", "…> ")
        press(CTRL_C, "lake> ")
        press("FROM missing;\r", "error: ", "lake> ")
        press("INSERT INTO t SELECT range FROM range(1_000_000_000_000);\r", "files: ")
        press(CTRL_C, "Interrupted", "lake> ")
        press("BEGIN;\r", "lake*> ")
        press("INSERT INTO t VALUES ('kept');\r", "Changed 1 row", "lake*> ")
        press("COMMIT;\r", "Committed snapshot 2", "lake> ")
        press("BEGIN; TRUNCATE t;\r", "Changed 2 rows", "lake*> ")
        press(CTRL_D, "rolled back")
    with terminal(catalog) as press:
        press(UP * 3, "'kept'")
        press("\r", "Committed snapshot 3", "lake> ")
        press(".quit\r")

    notes, authors = cli.ask_all(catalog, ["FROM t ORDER BY note", "SELECT author FROM lake.snapshots()"])
    assert notes == Answer(["note"], [["a;\nb"], ["kept"], ["kept"]])
    assert authors == Answer(["author"], [[None], ["Ann"], ["Ann"], [None]])
    assert list(tmp_path.rglob("*.parquet")) == []
