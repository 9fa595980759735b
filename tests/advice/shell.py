"""Someone at a terminal who runs what Patchbay tells them to, word for word."""

import asyncio
import io
import re
import shlex

from click.testing import CliRunner

from gateway.cli.main import main

_NAMED = re.compile(r"`patchbay ([^`]*)`|: patchbay (.*)$", re.MULTILINE)


class _Keyboard(io.BytesIO):
    def isatty(self):
        return True


class Shell:
    """Its settings are where `patchbay` looks when it is given none. Their OpenCode is one that is not running."""

    def __init__(self, home, usual):
        self.home, self._usual = home, usual
        self.configure()

    def configure(self, **changes):
        self.home.write(**self._usual | changes)

    async def run(self, line, typed=()):
        """With `typed` as None, there is no terminal."""
        keys = None if typed is None else _Keyboard("".join(f"{each}\n" for each in typed).encode())
        return await asyncio.to_thread(CliRunner().invoke, main, shlex.split(line), keys, catch_exceptions=False)

    async def do(self, line):
        result = await self.run(line)
        assert result.exit_code == 0, f"{line} -> {result.output}"
        return result.output

    async def is_told(self, line, saying, typed=()):
        """The line that says so."""
        output = (await self.run(line, typed)).output
        lines = [each for each in output.splitlines() if saying in each]
        assert lines, f"{line} did not say {saying}: {output}"
        return lines[0]

    async def follow(self, text, start="", typed=(), **blanks):
        """It must work, though the doctor may find faults."""
        line = named_in(text, start, **blanks)
        result = await self.run(line, typed)
        assert result.exit_code == 0 or line == "doctor", f"{line} -> {result.output}"
        return result.output

    async def gets_on(self, line, saying, typed=(), **blanks):
        return await self.follow(await self.is_told(line, saying), typed=typed, **blanks)


def named_in(text, start="", **blanks):
    """The first `patchbay` command that starts so. `blanks` fill its words in capitals."""
    line = next((each for each in map("".join, _NAMED.findall(text)) if each.startswith(start)), None)
    assert line, f"No patchbay {start} in {text}"
    return re.sub(r"(?<!\S)[A-Z]+(?!\S)", lambda blank: blanks[blank[0]], line)
