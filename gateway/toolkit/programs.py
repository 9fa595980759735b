"""Finding the outside programs that Patchbay runs."""

import os
import shutil
import sys
from pathlib import Path

from gateway.contracts.errors import Refused
from gateway.contracts.programs import Program
from gateway.contracts.settings import user_folder

REDIS = Program("Redis", ("redis-server", "valkey-server"), conda="redis-server", brew="redis", apt="redis-server")
BUBBLEWRAP = Program("bubblewrap", ("bwrap",), conda="bubblewrap", apt="bubblewrap", optional=True)
FOR_THE_SANDBOX = [BUBBLEWRAP] if sys.platform == "linux" else []


def programs_folder() -> Path:
    return user_folder("XDG_DATA_HOME", "~/.local/share") / "programs"


def own_folder(program: Program) -> Path:
    """Where Patchbay installs it: a conda prefix, or an npm prefix for that exact version."""
    return programs_folder() / (program.npm.replace("/", "-") or program.commands[0])


def find(program: Program) -> Path | None:
    if program.npm:
        search = str(own_folder(program) / "node_modules" / ".bin")
    else:
        # Some are run outside the sandbox, so folders where an agent could leave its own come last.
        folders = sorted(os.environ.get("PATH", "").split(os.pathsep), key=lambda folder: os.access(folder, os.W_OK))
        search = os.pathsep.join([str(own_folder(program) / "bin"), *filter(os.path.isabs, folders)])
    found = (shutil.which(command, path=search) for command in program.commands)
    return next((Path(path) for path in found if path), None)


def find_program(typed: str) -> str | None:
    """One that the settings name, by its name or its path."""
    return shutil.which(os.path.expanduser(typed))  # noqa: PTH111 - pathlib would drop a `./`, or raise for a ~user


def requirements_of(extra: str) -> tuple[str, ...]:
    """Those of one of Patchbay's own extras."""
    from importlib.metadata import requires

    listed = (requirement.partition(";") for requirement in requires("patchbay") or ())
    return tuple(name.strip() for name, _, marker in listed if f'"{extra}"' in marker)


def require(program: Program) -> Path:
    if path := find(program):
        return path
    raise Refused(f"{program.label} is not installed. Run `patchbay setup`.")
