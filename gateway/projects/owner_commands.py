"""Running a command that an owner saved, such as a repository's `setup` or `check`, with an agent's rights."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from gateway.contracts.errors import PatchbayError, Refused
from gateway.projects.command_output import clean
from gateway.projects.orchestrator import TURN_TIME, Orchestrator, Place, ScriptFailed
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import duration

Ending = Literal["passed", "failed", "timed out", "killed", "missing"]
_ENDINGS: dict[int, Ending] = {0: "passed", 124: "killed", 126: "missing", 127: "missing"}
_ENDINGS |= dict.fromkeys((129, 130, 137, 143), "killed")  # by HUP, INT, KILL or TERM. A crash is the program's own
_INNER_CODE = re.compile(
    r"^(?:g?make(?:\[\d+\])?: \*\*\* .*(?:Error (\d+)|(Killed|Terminated))|task: Failed to run .*exit status (\d+))$",
    re.MULTILINE,
)
LATEST_BYTES = 8000


@dataclass(frozen=True)
class OwnerCommand:
    place: Place
    """A repository or worktree."""
    name: Literal["setup", "check"]
    """One of each name runs in a folder at a time: a second ends the first."""
    text: str
    seconds: float


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    code: int | None
    output: str
    """Cleaned and masked. Of more than 2 MB, the start and the end."""
    seconds: float

    @property
    def cause(self) -> str:
        """What follows the command's name in a sentence."""
        return {
            "passed": "passed",
            "failed": f"failed with exit code {self.code}",
            "timed out": f"was stopped at its time limit of {duration(self.seconds)}",
            "killed": "was stopped by a timeout of its own"
            if self.code == 124
            else "was killed, perhaps for lack of memory",
            "missing": "needs a program that is missing or cannot be run",
        }[self.ending]


class OwnerCommands(Component):
    _orchestrator: Orchestrator
    _mask: Masker

    async def run(self, command: OwnerCommand) -> Outcome:
        """Cancelling ends all its processes. Raises Unavailable if the workspace is away or goes, and Refused if the
        folder is no repository."""
        began = time.monotonic()
        try:
            printed = await self._call(command, "run", command.text, lane=command.name, seconds=command.seconds)
        except Refused as error:
            if isinstance(error, ScriptFailed) and error.said in (["exit code 137"], ["exit code 143"]):
                return Outcome("killed", None, await self.output_of_ended(command), time.monotonic() - began)
            if time.monotonic() - began < command.seconds:
                raise
            return Outcome("timed out", None, await self.output_of_ended(command), command.seconds)
        code, _, rest = printed.partition(b"\n")
        output = await self._readable(rest)
        return Outcome(_ending(int(code), output), int(code), output, time.monotonic() - began)

    async def output_of_ended(self, command: OwnerCommand) -> str:
        """What a run that was cancelled or cut off had printed. It waits until that has ended, and can be had once."""
        with suppress(PatchbayError):
            return await self._readable(await self._call(command, "rest", lane=command.name, seconds=3 * TURN_TIME))
        return ""

    async def latest_line(self, command: OwnerCommand) -> str:
        """Of one that is running. Empty if there is none, or it cannot be read."""
        with suppress(PatchbayError):
            end = await self._call(command, "latest", seconds=TURN_TIME)
            whole_lines = end if len(end) < LATEST_BYTES else re.sub(rb"\A[^\r\n]*", b"", end)
            return (await self._readable(whole_lines)).rpartition("\n")[2].strip()
        return ""

    async def _call(self, command: OwnerCommand, *arguments: str, lane: str = "", seconds: float) -> bytes:
        return await self._orchestrator.output_in(
            command.place, "command", command.name, *arguments, lane=lane, seconds=seconds
        )

    async def _readable(self, printed: bytes) -> str:
        return await asyncio.to_thread(lambda: self._mask(clean(printed)))


def _ending(code: int, output: str) -> Ending:
    """Make and Task have an exit code of their own, and print that of the step."""
    if code and (step := _INNER_CODE.search(output[-1000:])):
        code = int(step[1] or step[3] or 137) or code
    return _ENDINGS.get(code, "failed")
