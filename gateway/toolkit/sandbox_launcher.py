"""Runs bubblewrap, and keeps its covers on for as long as it runs.

A cover is a mount, and Linux drops it when the file under it is replaced from outside, as by an editor that saves.
This is run as a script, beside each sandbox and with or without a gateway, so it imports only the standard library.
"""

import ctypes
import fcntl
import json
import os
import re
import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

SWEEP_EVERY = 2
_APPEARED = 0x80 | 0x100  # IN_MOVED_TO, IN_CREATE
_GET_OWNER = 0xB701  # NS_GET_USERNS
_READ_ONLY, _NO_DEVICES, _REMOUNT, _BIND, _RECURSIVE = 1, 4, 32, 4096, 16384
_LOCKED_FLAGS = 2 | 4 | 8  # nosuid, nodev and noexec, which a remount must repeat
_libc = ctypes.CDLL(None, use_errno=True)


def with_copies(paths: Iterable[Path]) -> set[Path]:
    """Those that exist, links followed, and the drafts and backups that editors leave beside the files."""
    found = set()
    for path in {each for given in paths for each in (given, Path(os.path.realpath(given)))}:
        found.add(path)
        copy = re.compile(rf"[.#]?{re.escape(path.name)}(~|#|\.(sw[a-p]|bak|new|old|orig|save|tmp)\S*|___jb_\w+)")
        with suppress(OSError):
            if not path.is_dir():
                found |= {other for other in path.parent.iterdir() if copy.fullmatch(other.name)}
    return {Path(os.path.realpath(path)) for path in found if os.path.exists(path)}  # noqa: PTH110 - never raises


class Covers:
    def __init__(self, pid: int, hidden: list[Path], read_only: list[Path]) -> None:
        self._process, self._hidden, self._read_only = Path(f"/proc/{pid}"), hidden, read_only
        self.changes: int = _libc.inotify_init1(os.O_CLOEXEC)
        if self.changes < 0:  # the user has no watches left, so only the sweep notices
            self.changes, _ = os.pipe()

    def are_laid(self) -> bool:
        """The sandbox's own /proc comes into place last, with its root."""
        with suppress(OSError):
            return self._inside(Path("/proc/1/ns/pid")).samefile(self._process / "ns/pid")
        return False

    def watch(self) -> None:
        for path in (*self._hidden, *self._read_only):
            for folder in (path.parent, Path(os.path.realpath(path)).parent):
                _libc.inotify_add_watch(self.changes, bytes(folder), _APPEARED)

    def may_have_slipped(self) -> bool:
        events = os.read(self.changes, 65536)
        return any(os.fsencode(path.name) in events for path in (*self._hidden, *self._read_only))

    def restore(self) -> bool:
        for _ in range(5):  # an editor's draft can go away under our hands
            bare = sorted(path for path in with_copies(self._hidden) if self._shows(path))
            writable = sorted(path for path in self._read_only if self._shows(path) and self._is_writable(path))
            if not bare and not writable:
                return True
            if not (child := os.fork()):  # there is no way back out of a namespace
                try:
                    self._cover(bare, writable)
                    os._exit(0)
                finally:
                    os._exit(1)
            if not os.waitpid(child, 0)[1]:
                return True
        return False

    def _inside(self, path: Path) -> Path:
        return self._process / "root" / path.relative_to("/")

    def _shows(self, path: Path) -> bool:
        with suppress(OSError):
            return path.samefile(self._inside(path))
        return False

    def _is_writable(self, path: Path) -> bool:
        with suppress(OSError):
            return not os.statvfs(self._inside(path)).f_flag & os.ST_RDONLY
        return False

    def _cover(self, bare: list[Path], writable: list[Path]) -> None:
        mounts = os.open(self._process / "ns/mnt", os.O_RDONLY)
        owner = fcntl.ioctl(mounts, _GET_OWNER)
        if not os.path.samestat(os.fstat(owner), Path("/proc/self/ns/user").stat()):
            _check(_libc.setns(owner, 0))
        _check(_libc.setns(mounts, 0))
        for path in writable:
            _bind_read_only(path, path)
        for path in bare:
            if path.is_dir():
                _check(_libc.mount(b"tmpfs", bytes(path), b"tmpfs", _READ_ONLY, None))
            elif path.exists():
                _bind_read_only(Path(os.devnull), path)


def _bind_read_only(source: Path, target: Path) -> None:
    _check(_libc.mount(bytes(source), bytes(target), None, _BIND | _RECURSIVE, None))
    flags = _REMOUNT | _BIND | _READ_ONLY | _NO_DEVICES | os.statvfs(target).f_flag & _LOCKED_FLAGS
    _check(_libc.mount(None, bytes(target), None, flags, None))


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _start(bubblewrap: list[str], copied: list[str], command: list[str]) -> tuple[subprocess.Popen[bytes], int]:
    """Also gives the id of the sandbox's first process, or 0 if there is none."""
    reading, writing = os.pipe()
    files = {os.open(path, os.O_RDONLY): path for path in copied}
    options = [word for file, path in files.items() for word in ("--ro-bind-data", str(file), path)]
    options += ["--info-fd", str(writing)]
    sandbox = subprocess.Popen([*bubblewrap, *options, "--", *command], pass_fds=[writing, *files])
    os.close(writing)
    with os.fdopen(reading) as info:
        return sandbox, json.loads(info.read() or "{}").get("child-pid", 0)


def main() -> int | str:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    plan, command = json.loads(sys.argv[1]), sys.argv[2:]
    state_dir = os.open(plan["state_dir"] or "/", os.O_RDONLY)
    sandbox, pid = _start(plan["bubblewrap"], plan["copied"], command)
    covers = Covers(pid, [*map(Path, plan["hidden"])], [*map(Path, plan["read_only"])])
    ended = os.pidfd_open(sandbox.pid)  # this is what needs Linux 5.3
    while sandbox.poll() is None and not covers.are_laid():
        time.sleep(0.005)
    sweep_at = 0.0
    while sandbox.poll() is None:  # the sandbox ends with us
        if is_due := time.monotonic() >= sweep_at:
            sweep_at = time.monotonic() + SWEEP_EVERY
            covers.watch()
            if not os.fstat(state_dir).st_nlink:
                return "The state folder was removed, so no gateway could adopt this agent."
        elif covers.changes in select.select([ended, covers.changes], [], [], SWEEP_EVERY)[0]:
            is_due = covers.may_have_slipped()
        if is_due and not covers.restore():
            return "A file that the sandbox hides was replaced, and could not be hidden again."
    return sandbox.returncode


if __name__ == "__main__":
    sys.exit(main())
