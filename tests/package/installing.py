"""Patchbay as someone else gets it: built from a copy of the sources, and installed far from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = ("adapters", "bindings", "gateway")


def run(*command, check=True, **options):
    options.setdefault("env", {name: value for name, value in os.environ.items() if name != "PYTHONPATH"})
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def sources():
    """All that a commit of the working tree would hold."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout
    return [path for path in listed.split("\0") if (ROOT / path).is_file()]


class Installation:
    """A new virtual environment."""

    def __init__(self, folder):
        run(sys.executable, "-m", "venv", folder)
        self.folder, self.python, self.patchbay = folder, folder / "bin" / "python", folder / "bin" / "patchbay"

    def install(self, *what, **running):
        options = ("--no-compile", "--constraint", ROOT / "constraints.txt")
        run(self.python, "-m", "pip", "install", *options, *what, cwd=self.folder, **running)
        return self
