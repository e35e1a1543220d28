"""Runs SQL through the `lakeglass` binary that LAKEGLASS_BIN names."""

import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from tests.interop.answers import Answer

TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Failure:
    message: str
    # A panic, a signal, a hang or garbled output: never a proper way to refuse.
    crashed: bool

    def __str__(self) -> str:
        return f"{'crashed' if self.crashed else 'refused'}: {' '.join(self.message.split())}"


def binary() -> Path:
    if "LAKEGLASS_BIN" not in os.environ:
        raise RuntimeError("Set LAKEGLASS_BIN to the lakeglass binary, or run `cargo xtask test`.")
    return Path(os.environ["LAKEGLASS_BIN"]).resolve()


def run(*arguments: str | Path) -> str:
    """The output of a command that must succeed."""
    process = subprocess.run([binary(), *arguments], capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert process.returncode == 0, process.stderr
    return process.stdout


def refusal(*arguments: str | Path) -> str:
    """The message of a command that must fail, and not by a crash."""
    process = subprocess.run([binary(), *arguments], capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert process.returncode == 1 and "panicked at" not in process.stderr, process.stderr or process.stdout
    return process.stderr


def ask(catalog: Path, statement: str) -> Answer | Failure:
    answers, failure = call(catalog, [statement])
    return failure or answers[0]


def ask_all(catalog: Path, statements: list[str]) -> list[Answer | Failure]:
    """One outcome a statement, in as few processes as the failures among them allow."""
    outcomes: list[Answer | Failure] = []
    while remaining := statements[len(outcomes) :]:
        answers, failure = call(catalog, remaining)
        if not failure:
            return outcomes + list(answers)
        # The last result may have been cut short by the failure, so it and the next are asked for alone.
        whole = answers[:-1]
        outcomes += whole
        outcomes += [ask(catalog, statement) for statement in remaining[len(whole) : len(answers) + 1]]
    return outcomes


def call(catalog: Path, statements: list[str]) -> tuple[list[Answer], Failure | None]:
    command = [str(binary()), "sql", str(catalog), ";\n".join(statements), "--format", "arrow"]
    try:
        process = subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return [], Failure(f"no answer in {TIMEOUT_SECONDS} s", crashed=True)

    answers = []
    output = pa.BufferReader(process.stdout)
    with suppress(pa.ArrowInvalid, OSError):
        while output.tell() < output.size():
            answers.append(Answer.of(pa.ipc.open_stream(output).read_all()))

    message = process.stderr.decode(errors="replace")
    if process.returncode != 0:
        return answers, Failure(message, crashed=process.returncode < 0 or "panicked at" in message)
    if len(answers) != len(statements):
        return [], Failure(f"{len(answers)} readable results for {len(statements)} statements", crashed=True)
    return answers, None
