"""Runs lakeglass with `faults.c` between it and the disk."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.interop import lakes

# A call, and the path that it changes.
Step = tuple[str, Path]


@dataclass(frozen=True)
class Faults:
    library: Path

    @staticmethod
    def compile(folder: Path) -> "Faults":
        source, library = Path(__file__).with_suffix(".c"), folder / "faults.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-Wall", "-Werror", "-o", library, source], check=True)
        return Faults(library)

    def start(self, folder: Path, arguments: list[str | Path], mode: str, step: int) -> subprocess.Popen[bytes]:
        """Steps count from 1."""
        settings = {"FOLDER": folder, "LOG": folder.with_suffix(".log"), "MODE": mode, "STEP": step}
        environment = os.environ | {f"FAULT_{name}": str(value) for name, value in settings.items()}
        return lakes.start(*arguments, env=environment | {"LD_PRELOAD": str(self.library)})

    def steps(self, folder: Path, arguments: list[str | Path]) -> list[Step]:
        """Runs a command with no fault."""
        lakes.finish(self.start(folder, arguments, "none", 0))
        lines = (line.split(" ", 1) for line in folder.with_suffix(".log").read_text().splitlines())
        return [(call, Path(path)) for call, path in lines]
