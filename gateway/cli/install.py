"""Installing an outside program with whichever package manager is there."""

import fcntl
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.contracts.programs import Program
from gateway.intake.whisper.models import programs_for
from gateway.state.redis_server import REDIS
from gateway.toolkit import children
from gateway.toolkit.local_files import explain
from gateway.toolkit.programs import find, own_folder, programs_folder

UNATTENDED = {
    "DEBIAN_FRONTEND": "noninteractive",
    "HOMEBREW_NO_ANALYTICS": "1",
    "HOMEBREW_NO_AUTO_UPDATE": "1",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_update_notifier": "false",
}
FOR_DOWNLOADS = ("HF_", "XDG_CACHE_HOME", "REQUESTS_CA_", *children.TO_REACH_OUT)
QUIETLY = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}


@dataclass(frozen=True)
class InstallMethod:
    """One way to install one program."""

    source: str
    command: Sequence[str]
    prepare: Sequence[str] = ()
    """Run first, and allowed to fail."""
    bin_folder: Path | None = None
    """Where the executable lands, unless that is on PATH."""
    place: str = "for the whole system"
    """In words, for when there is no `bin_folder`."""
    environment: Mapping[str, str] | None = None
    """In place of our own."""


def needed_by(config: Config) -> list[Program]:
    own = [] if config.settings.redis_url else [REDIS]
    theirs = (program for adapter, section in config.adapters.values() for program in adapter.programs(section))
    voice = programs_for(config.settings.voice) if config.settings.voice else []
    return list(dict.fromkeys([*own, *theirs, *voice]))


def agent_is_local(config: Config) -> bool:
    """One that can be attached and needs no program here may have a disk of its own."""
    adapter, section = config.of_default_agent
    return bool(adapter and (not adapter.read or adapter.programs(section)))


def is_installed(program: Program) -> bool:
    return _succeeds(program.probe) if program.probe else find(program) is not None


def ways_to_install(program: Program) -> list[InstallMethod]:
    """Those that work here without a password, the least intrusive first."""
    ways = []
    if program.npm and shutil.which("npm"):
        folder = _files_folder(program)
        command = ["npm", "install", "--prefix", str(folder), "--ignore-scripts=false", program.npm]
        ways.append(InstallMethod("npm", command, bin_folder=folder / "node_modules" / ".bin"))
    if program.pip and (pip := _pip_install()):
        # Built from source, a package can run or download anything.
        ways.append(InstallMethod("PyPI", [*pip, "--only-binary", ":all:", *program.pip], place=f"into {sys.prefix}"))
    if program.conda and (conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)):
        folder = _files_folder(program)
        command = [conda, "create", "--yes", "--prefix", str(folder), "--override-channels", "--channel", "conda-forge"]
        ways.append(InstallMethod("conda-forge", [*command, program.conda], bin_folder=folder / "bin"))
    if program.brew and shutil.which("brew"):
        ways.append(InstallMethod("Homebrew", ["brew", "install", program.brew]))
    if program.apt and shutil.which("apt-get") and (root := _as_root()) is not None:
        command = [*root, "apt-get", "install", "--yes", "--no-install-recommends", program.apt]
        ways.append(InstallMethod("apt", command, prepare=[*root, "apt-get", "update"]))
    if program.fetch:
        place, environment = f"into {programs_folder()}", children.bare_environment(*FOR_DOWNLOADS) | QUIETLY
        ways.append(InstallMethod(program.fetched_from, program.fetch, place=place, environment=environment))
    return ways


def advice(program: Program) -> str:
    """What a person can do when Patchbay could not install it."""
    if program.npm and not shutil.which("npm"):
        return "Install Node.js, which brings npm, then run `patchbay setup`."
    if program.pip and not _pip_install():
        return f"Install {' and '.join(program.pip)} into {sys.prefix}, with the tool that installed Patchbay."
    if program.apt and shutil.which("apt-get"):
        return f"Run: sudo apt-get install {program.apt}"
    if program.npm or ways_to_install(program):
        return "Fix that, then run `patchbay setup`."
    where = f", so that `{program.commands[0]}` is on PATH" if program.commands else ""
    return f"Install it with your package manager{where}."


def install(program: Program, way: InstallMethod) -> None:
    """Raises Refused unless the program then runs."""
    with _one_install_at_a_time():
        if is_installed(program):
            return
        if way.bin_folder:
            _remove(own_folder(program))
            _remove(_files_folder(program))
        if way.prepare:
            _succeeds(way.prepare)
        run(way.command, way.environment)
        if program.probe:
            run(program.probe)
            return
        executable = shutil.which(program.commands[0], path=way.bin_folder)
        if not executable:
            raise Refused(f"It left no `{program.commands[0]}` {'behind' if way.bin_folder else 'on PATH'}.")
        run([executable, program.version_option])
        if way.bin_folder:
            own_folder(program).symlink_to(_files_folder(program).name)


def _pip_install() -> list[str] | None:
    if find_spec("pip"):
        return [sys.executable, "-P", "-m", "pip", "install"]
    return ["uv", "pip", "install", "--python", sys.executable] if shutil.which("uv") else None


def _files_folder(program: Program) -> Path:
    # The own folder is a link to this one, made last, so an interrupted install is never found.
    return Path(f"{own_folder(program)}.files")


def _as_root() -> list[str] | None:
    if os.geteuid() == 0:
        return []
    return ["sudo", "-n"] if shutil.which("sudo") and _succeeds(["sudo", "-n", "true"]) else None


@contextmanager
def _one_install_at_a_time() -> Iterator[None]:
    try:
        programs_folder().mkdir(parents=True, exist_ok=True)
        with (programs_folder() / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    except OSError as error:
        raise Refused(explain(error)) from error


def _remove(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)


def _succeeds(command: Sequence[str]) -> bool:
    try:
        run(command)
    except Refused:
        return False
    return True


def run(command: Sequence[str], environment: Mapping[str, str] | None = None) -> str:
    """What it printed. Raises Refused, with its last words, unless it succeeds."""
    try:
        result = children.run_in_foreground(command, env=environment or os.environ | UNATTENDED, merged=True)
    except OSError as error:
        raise Refused(f"Cannot run {command[0]}: {error.strerror}.") from error
    if result.code:
        last_words = "".join(f"\n  {line}" for line in result.output.strip().splitlines()[-6:])
        raise Refused(f"`{shlex.join(command)}` ended with code {result.code}.{last_words}")
    return result.output
