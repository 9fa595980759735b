"""`!needs`: the one answer to "what needs me?", for chat, the editor and the dashboard."""

from collections.abc import Callable

from gateway.commands.session_names import SessionNames, no_session_called
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.digests.needs import Needs
from gateway.sessions.finder import SessionFinder
from gateway.sessions.history import History
from gateway.sessions.turn import HANDLE
from gateway.state.activity import note_activity
from gateway.toolkit.commands import refuse_words
from gateway.toolkit.components import Component


class NeedsCommands(Component):
    _history: History
    _finder: SessionFinder
    _names: SessionNames
    _new_needs: Callable[[Call], Needs]

    def commands(self) -> list[Command]:
        summary = "List what needs you: requests, failures, approvals and pull requests"
        return [
            Command("needs", summary, self.needs, role="viewer", slow=True, tool=True),
            Command("needs dismiss", "Take a failed turn off that list", self.dismiss, "[NAME]", "member"),
        ]

    async def needs(self, call: Call) -> Card:
        refuse_words("needs", "" if call.text.lower().strip("?.") == "me" else call.text)
        return await self._new_needs(call).card()

    async def dismiss(self, call: Call) -> Card:
        if button := HANDLE.match(call.text):
            session = await self._finder.by_key(call, button[1], "member")
        elif not call.text:
            _, session = await self._finder.here(call, "member")
        elif not (session := await self._names.called(call, call.text)):
            raise no_session_called(call.text)
        last = await self._history.last(session.key) if session else None
        is_meant = last and (not button or last.id == button[2])
        if not (session and last and is_meant and last.ending.kind in ("failed", "interrupted")):
            raise Refused("There is no such failed turn, or another has followed it. See what is left with `!needs`.")
        self._history.dismiss(call.tx, last.id)
        note_activity(call.tx, session=session.key)
        return Card(text="Dismissed. It stays in the session's history.")
