"""The `lakeglass sql` shell on a pseudo-terminal. Unlike a script, it goes on after a statement fails."""

import os
import pty
import select
import subprocess
import tempfile
import tty
from pathlib import Path

import pyarrow as pa

from tests.interop import cli
from tests.interop.answers import Answer

PROMPTS = (b"lake> ", b"lake*> ")
CONTINUATION = "   …> ".encode()


def read_until(descriptor: int, *endings: bytes, step: int = 1 << 16) -> bytes:
    """What a program writes, up to one of `endings`. Only a `step` of 1 finds one that more output follows."""
    output = b""
    while not output.endswith(endings):
        if not select.select([descriptor], [], [], cli.TIMEOUT_SECONDS)[0]:
            raise TimeoutError(f"waited for {endings} after {output!r}")
        if not (more := os.read(descriptor, step)):
            raise EOFError(f"waited for {endings} after {output!r}")
        output += more
    return output


class Shell:
    """The terminal is a dumb one, so that only prompts come between the results."""

    def __init__(self, folder: Path) -> None:
        self.keyboard, terminal = pty.openpty()
        tty.setraw(terminal)
        self.messages = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [cli.binary(), "sql", "--format", "arrow"],
            cwd=folder,
            env={**os.environ, "TERM": "dumb", "LAKEGLASS_HISTORY": str(folder / "history")},
            stdin=terminal,
            stdout=subprocess.PIPE,
            stderr=self.messages,
        )
        os.close(terminal)
        self.read()

    def read(self) -> tuple[bytes, str]:
        assert self.process.stdout
        try:
            output = read_until(self.process.stdout.fileno(), *PROMPTS)
        except (EOFError, TimeoutError) as error:
            self.messages.seek(0)
            error.add_note(self.messages.read().decode())
            raise
        self.messages.seek(0)
        message = self.messages.read().decode()
        self.messages.seek(0)
        self.messages.truncate()
        return output.replace(CONTINUATION, b"").removesuffix(PROMPTS[0]).removesuffix(PROMPTS[1]), message

    def run(self, statement: str) -> Answer | str | cli.Failure:
        """A statement's rows, or else what the shell says of it."""
        os.write(self.keyboard, f"{statement};\n".encode())
        output, message = self.read()
        if any(line.startswith("error: ") for line in message.splitlines()):
            return cli.Failure(message, crashed="panicked at" in message)
        return Answer.of(pa.ipc.open_stream(output).read_all()) if output else message

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        os.close(self.keyboard)
        self.messages.close()
