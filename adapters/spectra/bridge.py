"""`spectra bridge`, the child process that signs our requests. It holds no state, so each gateway has its own."""

import asyncio
import os
from collections import deque
from contextlib import suppress
from subprocess import STDOUT

from pydantic import ValidationError

from adapters.spectra.wire import BridgeLine
from gateway.contracts.errors import Unavailable
from gateway.toolkit import children
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.programs import find_program

START_WITHIN = 15
STOP_WITHIN = 2
_NOT_FOR_SPECTRA = ("PATCHBAY_", "SLACK_", "WHATSAPP_")


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(_NOT_FOR_SPECTRA)}


class Bridge:
    def __init__(self, path: str) -> None:
        self._path = path
        self._process: children.Child | None = None
        self._reader: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def start(self) -> BridgeLine:
        if not (program := find_program(self._path)):
            raise Unavailable(
                f"There is no program {code(self._path)}. Install Spectra, then run `patchbay setup spectra`."
            )
        try:
            # Its input stays open for as long as we live, which is how it learns that we were killed.
            self._process = await children.start([program, "bridge"], stderr=STDOUT, env=environment())
        except OSError as error:
            raise Unavailable(f"Cannot run {code(program)}: {error.strerror}. Check `spectra.path`.") from error
        assert self._process.stdout
        try:
            async with asyncio.timeout(START_WITHIN):
                line = await _address(self._process.stdout)
        except TimeoutError:
            raise Unavailable("`spectra bridge` gave no address in time. Run it yourself to see why.") from None
        self._reader = asyncio.create_task(_discard(self._process.stdout))
        return line

    async def stop(self) -> None:
        process, self._process = self._process, None
        if self._reader:
            self._reader.cancel()
        if process and process.stdin:
            process.stdin.close()
            await process.end(STOP_WITHIN, ask=True)


async def _address(output: asyncio.StreamReader) -> BridgeLine:
    last_words: deque[str] = deque(maxlen=2)
    with suppress(ValueError):  # an endless line
        async for line in output:
            with suppress(ValidationError):
                return BridgeLine.model_validate_json(line)
            if b"token" not in line.lower():  # it could be the token, in a form that we do not know
                last_words.append(line.decode(errors="replace"))
    said = plain(" ".join(last_words), 400).rstrip(".") or "it did not say why"
    raise Unavailable(f"`spectra bridge` ended: {said}. Run `patchbay setup spectra`.")


async def _discard(output: asyncio.StreamReader) -> None:
    """A full pipe would freeze it."""
    while await output.read(1 << 16):
        pass
