"""Local runs: one `oz agent run` for each prompt. It prints to a file, so it outlives the gateway."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from adapters.oz import advice
from adapters.oz.attempts import Attempt, Options
from adapters.oz.backend import ActiveAttempt, Backend
from adapters.oz.cli import Cli
from adapters.oz.local_output import LocalOutput
from adapters.oz.settings import OzSettings
from bindings.sessions import Session
from gateway.contracts.agent import Snapshot
from gateway.contracts.errors import Refused
from gateway.contracts.events import Planned
from gateway.toolkit.daemons import Daemon
from gateway.toolkit.markdown import code

READ_EVERY = 0.1
MAX_PROMPT_BYTES = 100_000
"""Limit (oz, bytes): A local run's prompt.
Linux takes 128 KiB in one argument."""
MAX_OUTPUT_MB = 50
"""Limit (oz, MB): A local run's output."""
# Only a parent learns an exit code, and the gateway that reads this one may be another.
_NOTING_THE_EXIT = 'file=$1; shift; "$@"; echo $? > "$file"'


def check_prompt(text: str) -> None:
    if len(text.encode()) > MAX_PROMPT_BYTES:
        raise Refused(f"A local run takes {MAX_PROMPT_BYTES:,} bytes of prompt. Put the rest in a file, and name that.")
    if "\0" in text:
        raise Refused("The prompt holds a NUL character, which no program can be given. Leave it out.")


def local_folder(path: str | Path) -> Path:
    folder = Path(os.path.expanduser(path)).resolve()  # noqa: PTH111 - Path raises for an unknown user
    if not folder.is_dir():
        raise Refused(f"{code(str(path))} is not a folder on the gateway's machine. Check it, and `workspace`.")
    return folder


class LocalBackend(Backend):
    def __init__(self, settings: OzSettings, cli: Cli, folder: Path) -> None:
        self._settings, self._cli, self._folder = settings, cli, folder
        self._daemons: dict[str, Daemon] = {}

    async def prepare(self, attempt: Attempt, options: Options, text: str, *, is_first: bool) -> Attempt:
        check_prompt(text)
        return attempt

    async def begin(self, attempt: Attempt, options: Options, text: str, session: Session) -> Attempt:
        folder = local_folder(session.folder)
        flags = {"prompt": text, "cwd": str(folder), "model": options.model, "profile": options.profile}
        flags |= {"conversation": attempt.handle} if attempt.handle else {"skill": options.skill}
        # Each flag and its value are one argument, so a prompt that starts with a dash stays a prompt.
        options_given = (f"--{flag}={value}" for flag, value in flags.items() if value)
        command = await self._cli.command("agent", "run", "--output-format", "ndjson", *options_given)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        wrapper = ["/bin/sh", "-c", _NOTING_THE_EXIT, "oz", str(self._exit_file(attempt.id))]
        self._daemon(attempt.id).start([*wrapper, *command], self._cli.environment(), folder)
        return attempt

    async def follow(self, work: ActiveAttempt) -> Snapshot:
        attempt, output = work.attempt, LocalOutput(work.attempt.session)
        daemon, work.steps = self._daemon(attempt.id), output.steps
        if not daemon.log.exists():  # it never began, or began on another gateway's machine
            return output.so_far("unfinished")
        work.emit(Planned(attempt.session, 0, 0, f"{attempt.name} on the gateway's machine"))
        with daemon.log.open("rb") as log:
            while True:
                is_alive = daemon.process() is not None
                _read_on(log, output, work, to_the_end=not is_alive)
                work.attempt = attempt.but(handle=output.conversation or attempt.handle)
                if not is_alive:
                    exit_code = self._exit_code(attempt.id)
                    return output.so_far("unfinished") if exit_code is None else output.ending(exit_code)
                if (overrun := self._overrun(work, os.fstat(log.fileno()))) or work.stopping:
                    await daemon.stop()
                    stopped = output.so_far("stopped").but(after_stop=advice.CANCELLED)
                    return output.so_far("failed", overrun) if overrun else stopped
                await work.rest(READ_EVERY)

    def tidy(self, attempt: Attempt) -> None:
        self._daemons.pop(attempt.id, None)
        for file in self._folder.glob(f"{attempt.id}.*"):
            file.unlink(missing_ok=True)

    def _overrun(self, work: ActiveAttempt, log: os.stat_result) -> str:
        if work.age > self._settings.time_limit:
            return advice.timed_out(self._settings.time_limit)
        if time.time() - log.st_mtime > self._settings.stall_after:
            return advice.stalled(self._settings.stall_after)
        if log.st_size > MAX_OUTPUT_MB * 2**20:
            return f"Oz was stopped at its limit of {MAX_OUTPUT_MB} MB of output. Ask for something that prints less."
        return ""

    def _daemon(self, id: str) -> Daemon:
        return self._daemons.setdefault(id, Daemon(self._folder, id))

    def _exit_file(self, id: str) -> Path:
        return self._folder / f"{id}.exit"

    def _exit_code(self, id: str) -> int | None:
        with suppress(OSError, ValueError):
            return int(self._exit_file(id).read_text())
        return None


def _read_on(log: BinaryIO, output: LocalOutput, work: ActiveAttempt, *, to_the_end: bool) -> None:
    while log.tell() <= MAX_OUTPUT_MB * 2**20 and (line := log.readline(MAX_OUTPUT_MB * 2**20)):
        if not line.endswith(b"\n") and not to_the_end:  # the rest is still being written
            log.seek(-len(line), os.SEEK_CUR)
            return
        if event := output.feed(line.decode(errors="replace")):
            work.emit(event)
