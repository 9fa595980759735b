"""The registry as clients see it, and running its commands that only read, outside the inbox."""

import asyncio
import difflib
import io
import re
import secrets

from aiohttp import web

from bindings.store import Transaction
from gateway.contracts.api import CommandInfo, View
from gateway.contracts.cards import Card, File
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call, Pause
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.projects.changes.patches import what_is_hard_to_see
from gateway.sessions.access import require_role
from gateway.state.whereabouts import conversation_of
from gateway.toolkit.commands import CommandRegistry, parse_command
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker
from gateway.web.route import conversation_name

MAX_COMPARED_LINES = 10_000
"""Limit (api): Lines in a file that `/diff` compares."""


class CommandReader(Component):
    _mask: Masker
    _commands: CommandRegistry

    async def commands(self, _: web.Request, person: Person) -> list[CommandInfo]:
        return [
            CommandInfo(name=command.name, usage=command.usage, summary=command.summary, selection=command.selection)
            for command in self._commands.open_to(person)
        ]

    async def views(self, _: web.Request, person: Person) -> list[View]:
        registry = self._commands
        commands = {command.name: command for name in registry.names(person) for command in registry.under(name)}
        return [
            View(title=command.view, command=command.name)
            for command in commands.values()
            if command.view and person.is_at_least(command.role)
        ]

    async def card(self, request: web.Request, person: Person) -> Card:
        return await self._run(request, person, request.query.get("command", ""))

    async def diff(self, request: web.Request, person: Person) -> Card:
        sides: list[bytes | None] = []
        for command in (request.query.get("before"), request.query.get("read")):
            files = (await self._run(request, person, command)).files if command else ()
            sides.append(files[0].content if files else None)
        name = request.query.get("name") or "file"
        patch = await asyncio.to_thread(_compare, name, *sides)
        file = File(name=f"{name.rpartition('/')[2]}.diff", mime="text/plain", content=patch)
        return Card(text=what_is_hard_to_see(patch) if patch else "", files=(file,))

    async def _run(self, request: web.Request, person: Person, typed: str) -> Card:
        conversation = conversation_of(person, conversation_name(request))
        text = f"!{typed.strip().removeprefix('!')}"
        message = Inbound(id=secrets.token_hex(10), conversation=conversation, sender=person.id, text=text, direct=True)
        return await self.read(person, message)

    async def read(self, person: Person, message: Inbound) -> Card:
        parsed = parse_command(text := message.text)
        if not (resolved := self._commands.resolve(*parsed) if parsed else None):
            raise Refused(f"There is no command {code(text, 40)}. List them at `/api/v1/commands`.")
        command, rest = resolved
        require_role(person, command.role)
        changes_things = Refused(f"{code(text, 40)} does more than read. Send it as a message.")
        if not command.is_safe_to_try:
            raise changes_things
        try:
            # Its transaction is never committed.
            card = await command.run(Call(message.id, person, message, rest, Transaction(), by_agent=True))
        except Pause:
            raise changes_things from None
        return self._mask(card or Card())


def _compare(name: str, before: bytes | None, after: bytes | None) -> bytes:
    """A patch that `git apply` takes. A side is None where the file does not exist."""
    if b"\0" in (before or b"") + (after or b""):
        raise Refused("That file is not text, so it has no lines to compare. Open it in an editor.")
    old, new = (io.BytesIO(side or b"").readlines() for side in (before, after))  # only a line feed ends a line
    if max(len(old), len(new)) > MAX_COMPARED_LINES:
        raise Refused(f"The limit is {MAX_COMPARED_LINES:,} lines a file. Compare its two sides in an editor.")
    paths = (b"/dev/null" if side is None else _quoted(f"{at}/{name}") for at, side in (("a", before), ("b", after)))
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, next(paths), next(paths))
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _quoted(path: str) -> bytes:
    plain = path.encode(errors="replace")
    escaped = re.sub(rb'[\0- "\\]', lambda odd: b"\\%03o" % ord(odd[0]), plain)
    return plain if escaped == plain else b'"%s"' % escaped
