"""What the disk looks like from inside the sandbox: all as it is, but for what is Patchbay's."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gateway.contracts.settings import Settings
from gateway.toolkit.programs import BUBBLEWRAP, REDIS, find, programs_folder
from gateway.toolkit.sandbox_launcher import with_copies

NAMESPACES = ("--unshare-pid", "--die-with-parent", "--dev-bind", "/", "/", "--proc", "/proc")
# Root still installs packages and works on other users' files. None of these lifts a mount or reads another process.
_ROOT_KEEPS = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "NET_BIND_SERVICE", "NET_RAW", "SETGID", "SETUID")
_ROOT_KEEPS_FOR_NESTING = ("SETFCAP",)  # without it, root can make no sandbox inside ours, as Codex does for commands
_ROOT = Path(__file__).parents[2]
_EMPTY_FILE = _ROOT / "gateway" / "py.typed"


@dataclass(frozen=True)
class Layout:
    hidden: Sequence[Path]
    read_only: Sequence[Path]
    writable: Sequence[Path]
    """Even inside one of the others."""

    @classmethod
    def of(cls, settings: Settings) -> "Layout":
        own = persons_folders(settings)
        if sys.prefix != sys.base_prefix:  # it lies among the standard library, but is no part of our environment
            own |= _real(Path(each) for each in site.getsitepackages([sys.base_prefix])) - _real(map(Path, sys.path))
        hidden = {path.absolute() for path in (settings.state_dir, *settings.protected.paths)}
        read_only = _real([*_installation(), *settings.protected.code])
        return cls(sorted(path for path in hidden if not _real([path]) & own), sorted(read_only), sorted(own))

    def arguments(self, shown: Iterable[Path] = ()) -> list[str]:
        """For bubblewrap. `shown` are files that can be read though they lie in a hidden folder."""
        hidden, read_only = with_copies(self.hidden) | _raw_disks(), {*self.read_only, *_real(shown)}
        # Each path takes after the nearest one above it, so the outer mounts come first.
        kinds = (
            dict.fromkeys(self.writable, "open") | dict.fromkeys(read_only, "kept") | dict.fromkeys(hidden, "hidden")
        )
        words, sealed = [*NAMESPACES, *_capabilities(), *_pins(hidden | read_only, self.writable)], []
        for path, kind in sorted(kinds.items()):
            if kind == next((kinds[above] for above in path.parents if above in kinds), "open"):
                continue
            if kind == "hidden" and path.is_dir():
                words += ["--tmpfs", str(path)]
                sealed += ["--remount-ro", str(path)]
            else:
                source = _cover_for(path) if kind == "hidden" else str(path)
                words += ["--bind" if kind == "open" else "--ro-bind", source, str(path)]
        return words + sealed


def persons_folders(settings: Settings) -> set[Path]:
    return _real(Path(os.path.expanduser(each)) for each in ("~", settings.workspace or "."))  # noqa: PTH111


def files_to_copy() -> list[Path]:
    """To any user but root, root's files look like nobody's in there, and ssh refuses to include such a file."""
    files = _real(Path("/etc/ssh/ssh_config.d").glob("*.conf")) if os.geteuid() else ()
    return sorted(file for file in files if os.access(file, os.R_OK))


def _cover_for(file: Path) -> str:
    """One that cannot be opened, so that git never stages it as emptied. But tools that load a `.env` fail at that,
    and the empty one that we reserve must not break them.
    """
    return str(_EMPTY_FILE) if file.is_file() and not file.stat().st_size else os.devnull


def _installation() -> Iterator[Path]:
    yield from (_ROOT / package for package in ("adapters", "bindings", "gateway"))
    yield from (_ROOT / file for file in ("Makefile", "pyproject.toml", "constraints.txt"))  # `make run` reads them
    yield from (Path(sys.executable), Path(sysconfig.get_path("stdlib")), programs_folder())
    yield Path(sysconfig.get_config_var("LIBDIR") or "/", sysconfig.get_config_var("INSTSONAME") or "libpython")
    yield from filter(None, map(find, (BUBBLEWRAP, REDIS)))
    if sys.prefix != sys.base_prefix:
        yield Path(sys.prefix)
    else:
        yield from map(Path, (*site.getsitepackages(), site.getusersitepackages()))


def _real(paths: Iterable[Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}  # noqa: PTH110 - never raises


def _capabilities() -> list[str]:
    kept = () if os.geteuid() else (*_ROOT_KEEPS, *_ROOT_KEEPS_FOR_NESTING)
    return ["--cap-drop", "ALL", *(word for name in kept for word in ("--cap-add", f"CAP_{name}"))]


def _raw_disks() -> set[Path]:
    """Whoever can read one can read every file on it."""
    with suppress(OSError):
        return _real(each for each in Path("/dev").iterdir() if each.is_block_device() and os.access(each, os.R_OK))
    return set()


def _pins(covered: Iterable[Path], folders: Iterable[Path]) -> list[str]:
    """A folder above a cover could be moved aside, and another be put in its place, but not one that is mounted on.

    The topmost are mounted last, over the rest, since files cannot be renamed or linked from one mount to another.
    """
    above = {*folders, *(folder for path in (*covered, *folders) for folder in path.parents)}
    above = {folder for folder in above if folder != folder.parent and os.access(folder.parent, os.W_OK)}
    topmost = {folder for folder in above if above.isdisjoint(folder.parents)}
    ordered = [*sorted(above - topmost), *sorted(topmost)]
    return [word for folder in ordered for word in ("--dev-bind", str(folder), str(folder))]
