"""A child process that outlives the gateway, and is found again by the next one."""

import asyncio
import errno
import os
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from bindings.records import Record
from gateway.contracts.errors import Refused


class _Identity(Record):
    pid: int
    created: float  # tells our process from a later one with the same pid


class Daemon:
    """Keeps `<name>.pid` and `<name>.log` in a folder that only one gateway uses."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name, self.log = name, folder / f"{name}.log"
        self._pid_file = folder / f"{name}.pid"
        self._child: subprocess.Popen[bytes] | None = None
        self._known: psutil.Process | None = None
        """Remembered, since the folder may be removed, or the clock be set."""

    def process(self) -> psutil.Process | None:
        if self._child:
            self._child.poll()
        if not _is_alive(self._known):
            with suppress(OSError, ValueError, psutil.Error):
                identity = _Identity.model_validate_json(self._pid_file.read_text())
                process = psutil.Process(identity.pid)
                self._known = process if abs(process.create_time() - identity.created) < 2 else None
        return self._known if _is_alive(self._known) else None

    def start(
        self, command: Sequence[str | Path], environment: Mapping[str, str], cwd: Path, input: bytes = b""
    ) -> int:
        """Gives its id. `input` must be short."""
        with self.log.open("wb") as log:
            try:
                self._child = subprocess.Popen(
                    command,
                    env=environment,
                    cwd=cwd,
                    stdin=subprocess.PIPE if input else subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            except OSError as error:
                is_damaged = error.errno == errno.ENOEXEC  # setup installs only what is missing
                advice = "Delete it, then run `patchbay setup`." if is_damaged else "Mend that, then try again."
                raise Refused(f"Cannot run {error.filename or command[0]}: {error.strerror}. {advice}") from error
        self.note(self._child.pid)
        if self._child.stdin:
            with suppress(BrokenPipeError), self._child.stdin as pipe:
                pipe.write(input)
        return self._child.pid

    def note(self, pid: int) -> None:
        self._known = psutil.Process(pid)
        self._pid_file.write_text(_Identity(pid=pid, created=self._known.create_time()).to_json())

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def last_words(self) -> str:
        return " ".join(self.output().strip().splitlines()[-2:])

    async def stop(self, patience: float = 5) -> None:
        """End it, and whatever it started."""
        if process := self.process():
            with suppress(psutil.Error, OSError):
                descendants = process.children(recursive=True)
                leads_a_session = os.getsid(process.pid) == process.pid
                process.terminate()
                process.resume()  # a stopped one would not hear it
                with suppress(TimeoutError):
                    async with asyncio.timeout(patience):
                        while self.process():  # noqa: ASYNC110 - an adopted process cannot be awaited
                            await asyncio.sleep(0.02)
                for survivor in (process, *descendants):
                    with suppress(psutil.Error):
                        survivor.kill()
                if leads_a_session:  # what it put in the background is nobody's child, but is still in its group
                    os.killpg(process.pid, signal.SIGKILL)
        self._pid_file.unlink(missing_ok=True)


def daemons_in(state_dir: Path) -> list[Daemon]:
    """Those that run, whichever gateway started them."""
    daemons = (Daemon(file.parent, file.stem) for file in state_dir.glob("*/*.pid"))
    return [daemon for daemon in daemons if daemon.process()]


async def stop_all(daemons: Iterable[Daemon]) -> None:
    await asyncio.gather(*(daemon.stop() for daemon in daemons))


def _is_alive(process: psutil.Process | None) -> bool:
    with suppress(psutil.Error):
        return bool(process and process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False
