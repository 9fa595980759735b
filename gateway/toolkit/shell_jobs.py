"""What is said to a workspace's shell about one script, and how its answer is read. shell_jobs.sh is the other side."""

import asyncio
import base64
import gzip
import secrets
import shlex
from pathlib import Path

from bindings.ids import derive_id
from gateway.contracts.errors import PatchbayError, Refused, Uncertain
from gateway.contracts.workspace import Ran, Script
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import duration


class Job:
    def __init__(self, shell: str, folder: str, script: Script, packed_input: str) -> None:
        if any("\0" in argument for argument in (folder, *script.arguments)):
            raise Refused("A name or path holds a NUL character. Type it again.")
        self.id, lane = f"{shell}-{secrets.token_hex(8)}", script.lane and derive_id(folder, script.lane)
        source = f"cd {shlex.quote(folder)} || exit\nset -- {shlex.join(script.arguments)}\n{script.source}"
        # In braces, so that a call which is cut short is never run.
        self.start = f"{{ {shlex.join(['start', self.id, lane, source])} '{packed_input}'; }}\n"
        self.stop = f"stop {self.id}\n"
        self.ending = asyncio.Future[str | PatchbayError]()
        self._packed: dict[str, list[str]] = {"output": [], "errors": []}

    def take(self, line: str) -> bool:
        """True if that was its last line."""
        match line.split():
            case [self.id, "output" | "errors" as stream, packed]:
                self._packed[stream].append(packed)
            case [self.id, "end", ending]:
                self.ending.set_result(ending)
        return self.ending.done()

    def result(self) -> Ran:
        if isinstance(ending := self.ending.result(), PatchbayError):
            raise ending
        if not ending.isdecimal():
            raise Uncertain("The operation was cut off in the workspace.")
        output, errors = (gzip.decompress(base64.b64decode("".join(each))) for each in self._packed.values())
        return Ran(int(ending), output, errors.decode(errors="replace"))


def functions(shell: str) -> str:
    """What a shell must read before any job, with the name that its jobs are given."""
    return f"shell={shell}\n{Path(__file__).with_suffix('.sh').read_text()}"


async def pack(content: bytes) -> str:
    return base64.b64encode(content and await asyncio.to_thread(gzip.compress, content)).decode()


def out_of_time(script: Script) -> Refused:
    return Refused(f"That was stopped at its time limit of {duration(script.seconds)}. Try again.")


def shell_failed(last_words: str) -> Refused:
    return Refused(f"The workspace's shell failed: {code(last_words, 300)}. It needs sh, git and the usual utilities.")
