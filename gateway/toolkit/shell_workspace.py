"""Running scripts through one long-lived `sh`, since opening a shell costs far more than most scripts do."""

import asyncio
import secrets
import time
from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass

from gateway.contracts.errors import PatchbayError, Uncertain
from gateway.contracts.workspace import Ran, Script, Workspace
from gateway.toolkit.markdown import code
from gateway.toolkit.shell_jobs import Job, functions, out_of_time, pack, shell_failed
from gateway.toolkit.tasks import cancel, first_to_end

CLOSE_WHEN_IDLE_FOR = 120
HEARTBEAT = 5
"""We write at least this often, in seconds, so that a shell far away can tell that we are still there."""
TIME_TO_END = 3
# The files that OpenCode reads for a command may be what finds `task` or logs `gh` in. They must not read our input.
START_SHELL = """
export PATH_BEFORE_LOGIN="$PATH"
login=${SHELL:-$(command -v bash)}
case $login in */bash) rc='~/.bashrc' ;; */zsh) rc='"${ZDOTDIR:-$HOME}/.zshrc"' ;; *) exec sh ;; esac
exec "$login" -l -c ". $rc >/dev/null 2>&1 3<&- || :; echo; exec sh <&3 3<&-" 3<&0 </dev/null
"""


@dataclass(frozen=True)
class Shell:
    """The two ends of a process that runs START_SHELL."""

    write: Callable[[str], Awaitable[None]]
    printed: AsyncIterator[bytes]
    has_background_work: Callable[[], bool] = lambda: False
    """Whether closing it would end something that a script left running."""


class _Connection:
    """One shell, from its opening to its end."""

    def __init__(self, opening: AbstractAsyncContextManager[Shell]) -> None:
        self.is_open, self._used_at, self._last_words = True, time.monotonic(), ""
        self._name = secrets.token_hex(8)
        self._jobs: dict[str, Job] = {}
        self._outgoing = asyncio.Queue[str]()
        self._has_answered = asyncio.Event()
        """No job is sent before it has, so a profile's chatter is never taken for the reason that one was cut off."""
        self.task = asyncio.create_task(self._serve(opening))

    async def run(self, folder: str, script: Script, packed_input: str) -> Ran:
        job = Job(self._name, folder, script, packed_input)
        self._jobs[job.id] = job
        self._outgoing.put_nowait(job.start)
        try:
            await asyncio.wait([job.ending], timeout=script.seconds)
        finally:
            if is_late := not job.ending.done():
                self._outgoing.put_nowait(job.stop)
        if is_late:
            await asyncio.wait([job.ending], timeout=TIME_TO_END)
            raise out_of_time(script)
        return job.result()

    async def _serve(self, opening: AbstractAsyncContextManager[Shell]) -> None:
        failure: PatchbayError = Uncertain("The workspace's shell was cut off.")
        try:
            async with opening as shell:
                try:
                    await first_to_end(self._read(shell), self._write(shell))
                finally:
                    self.is_open = False
            failure = shell_failed(self._last_words) if self._last_words else failure
        except PatchbayError as error:
            failure = error
        except OSError as error:
            failure = Uncertain(f"The workspace's shell was cut off: {code(str(error), 300)}.")
        finally:
            self.is_open = False
            for job in self._jobs.values():
                job.ending.set_result(failure)

    async def _write(self, shell: Shell) -> None:
        await shell.write(f"{functions(self._name)}echo $shell\n")
        while self._jobs or time.monotonic() < self._used_at + CLOSE_WHEN_IDLE_FOR or shell.has_background_work():
            text = "jobs >/dev/null\n"  # it also makes the shell forget those that have ended
            with suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT):
                    await self._has_answered.wait()
                    text = await self._outgoing.get()
            await shell.write(text)
        self.is_open = False

    async def _read(self, shell: Shell) -> None:
        rest = b""
        async for chunk in shell.printed:
            whole, _, rest = (rest + chunk).rpartition(b"\n")
            for line in filter(None, whole.decode(errors="replace").split("\n")):
                if line.endswith(self._name):
                    self._has_answered.set()
                    self._last_words = ""
                elif not (job := self._jobs.get(line.partition(" ")[0])):
                    self._last_words = line
                elif job.take(line):
                    del self._jobs[job.id]
                    self._used_at, self._last_words = time.monotonic(), ""


class ShellWorkspace(Workspace):
    """Its shell is opened at the first script, and let go when none has run for a while."""

    _connection: _Connection | None = None

    @abstractmethod
    def open_shell(self, folder: str) -> AbstractAsyncContextManager[Shell]:
        """`folder` is that of the first script. Leaving it must end the shell's input."""

    async def run(self, folder: str, script: Script) -> Ran:
        packed_input = await pack(script.input)
        if not (self._connection and self._connection.is_open):
            self._connection = _Connection(self.open_shell(folder))
        return await self._connection.run(folder, script, packed_input)

    async def close(self) -> None:
        await cancel([self._connection.task] if self._connection else [])
