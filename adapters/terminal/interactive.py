"""The chat: messages scroll by, while the status and the line being typed stay at the bottom."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.formatted_text import ANSI, AnyFormattedText, merge_formatted_text
from rich.text import Text

from adapters.terminal.client import Client
from adapters.terminal.keyboard import as_message, line_editor
from adapters.terminal.render import harmless
from adapters.terminal.screen import RECONNECTING, Screen
from adapters.terminal.tracker import ConversationTracker
from gateway.contracts.api import CommandInfo, ConversationState, MessageEvent
from gateway.contracts.cards import Card
from gateway.contracts.errors import PatchbayError, Refused
from gateway.toolkit.markdown import escape
from gateway.toolkit.tasks import first_to_end

SECONDS_TO_FLUSH = 2


async def converse(client: Client, folder: Path) -> None:
    commands = await client.commands()
    await _Chat(client, folder, commands).run(await client.state())


class _Chat:
    def __init__(self, client: Client, folder: Path, commands: list[CommandInfo]) -> None:
        self._client, self._commands = client, commands
        self._screen, self._tracker = Screen(folder), ConversationTracker()
        self._editor = line_editor(self._prompt, commands, folder / "history", self._on_line, self._on_interrupt)
        self._to_send: asyncio.Queue[str] = asyncio.Queue()
        self._connected = True
        self._hint = ""
        self._warnings: tuple[str, ...] = ()

    async def run(self, state: ConversationState) -> None:
        self._greet(state)
        for event in (*state.missed, *state.live):
            self._take(event)
        await first_to_end(self._read(), self._send(), self._follow(state.cursor), beside=[self._warn()])
        if self._tracker.statuses:
            self._screen.note("The turn goes on for as long as the gateway runs.")

    def _greet(self, state: ConversationState) -> None:
        session = state.title or "a new one starts with your first message"
        self._screen.console.print(Text.assemble(("Patchbay", "bold"), f" in {harmless(state.folder)}"), soft_wrap=True)
        self._screen.note(f"Session: {harmless(session)}")
        self._screen.note("/help lists commands · Ctrl-C stops a turn · Ctrl-D leaves\n")

    def _prompt(self) -> AnyFormattedText:
        console = self._screen.console
        hint = self._hint if self._connected else RECONNECTING
        with console.capture() as above:
            if status := self._screen.status(self._tracker.statuses):
                console.print(status, soft_wrap=True)
            if hint:
                self._screen.note(hint)
        colour = "ansiyellow" if self._tracker.asking else "ansicyan"
        return merge_formatted_text([ANSI(above.get()), [(f"bold {colour}", "› ")]])

    def _on_line(self, typed: str) -> None:
        self._hint = ""
        text = as_message(typed, self._commands)
        if text.lower() in ("!quit", "!exit"):
            self._editor.app.exit(exception=EOFError)
        elif text:
            echo = Text.assemble(("› ", "bold cyan"), (harmless(typed.strip()).replace("\n", "\n  "), "bold"), "\n")
            with self._above_the_line():
                self._screen.console.print(echo, soft_wrap=True)
            self._to_send.put_nowait(text)

    def _on_interrupt(self, line: Buffer) -> None:
        if self._tracker.busy:
            self._hint = "Stopping…"
            self._to_send.put_nowait("!stop")
        else:
            self._hint = "Nothing is running. Ctrl-D leaves."
            line.reset()

    def _on_connection(self, connected: bool) -> None:
        self._connected = connected
        self._editor.app.invalidate()

    def _take(self, event: MessageEvent) -> None:
        # The gateway also posts the agent's warnings with the first prompt.
        repeats_a_warning = event.card.kind == "notice" and event.card.text.endswith(self._warnings)
        if self._tracker.take(event) and not repeats_a_warning:
            self._hint = ""
            self._show(self._tracker.left_to_print(event))
            if event.card.draft:
                self._put_back(harmless(event.card.draft.text), later=event.card.draft.later)
        self._editor.app.invalidate()

    def _put_back(self, text: str, *, later: bool) -> None:
        line = self._editor.default_buffer
        if line.text or later:  # what is being typed stays
            line.history.append_string(text)
            self._hint = "What did not run is in the history: ↑ finds it after this line."
        else:
            line.insert_text(text)
            self._hint = "This did not run. Edit it, or press Enter to send it again."

    def _show(self, card: Card) -> None:
        with self._above_the_line():
            self._screen.show(card)

    @contextmanager
    def _above_the_line(self) -> Iterator[None]:
        # Not `in_terminal` or `patch_stdout`: they leave raw mode to print, and a Ctrl-D typed just then is lost.
        self._editor.app.renderer.erase()
        yield
        self._editor.app.invalidate()

    async def _read(self) -> None:
        with suppress(EOFError):
            await self._editor.prompt_async(default=self._editor.default_buffer.text)
        try:
            await asyncio.wait_for(self._to_send.join(), SECONDS_TO_FLUSH)
        except TimeoutError:
            self._screen.note("The gateway did not confirm your last message. Send it again when it is back.")

    async def _send(self) -> None:
        while True:
            text = await self._to_send.get()
            try:
                self._tracker.expect_ending(await self._client.send(text))
            except Refused as error:
                self._show(Card(kind="error", text=escape(str(error))))
            self._to_send.task_done()

    async def _follow(self, cursor: str) -> None:
        async for event in self._client.follow(cursor, self._on_connection):
            self._take(event)

    async def _warn(self) -> None:
        try:
            warnings = await self._client.warnings()
        except PatchbayError as error:
            warnings = [escape(str(error))] if self._connected else []
        self._warnings = tuple(warnings)
        for warning in warnings:
            self._show(Card(kind="error", text=warning))
