"""Several numbered replies in one message. Each runs as if typed alone, and one message says how all went."""

from dataclasses import replace

from bindings.ids import derive_id
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Pause
from gateway.contracts.errors import PatchbayError, Refused
from gateway.digests.replies import NOT_CLEAR, NumberedReplies
from gateway.sessions.access import require_role
from gateway.sessions.notices import reply_to
from gateway.sessions.requests.paused import PausedCommands
from gateway.state.inbox import InboxEntry, RunAs
from gateway.state.outbox import Outbox
from gateway.toolkit.commands import CommandRegistry
from gateway.toolkit.components import Component
from gateway.toolkit.wording import first_word

LONGEST_RESULT = 400


class SeveralReplies(Component):
    _commands: CommandRegistry
    _outbox: Outbox
    _paused: PausedCommands
    _numbered: NumberedReplies

    async def act(self, call: Call) -> Card:
        quoted = await self._outbox.quoted_by(call.message)
        if not (commands := await self._numbered.commands_for(call.message.but(text=call.text), quoted)):
            raise Refused(NOT_CLEAR)
        # Two items can offer one command, as a builder that is both dirty and interrupted does.
        results = {command: await self._run(call, command) for command in dict.fromkeys(commands.values())}
        lines = [f"- **{label}:** {results[command]}" for label, command in commands.items()]
        return Card(text="\n".join(lines))

    async def _run(self, whole: Call, text: str) -> str:
        """What it writes is committed with the reply, unless it is refused."""
        message = whole.message.but(text=f"!{text}", reply_to="")
        call = replace(whole, id=derive_id(whole.id, text), message=message, tx=whole.tx.sibling())
        try:
            if not (resolved := self._commands.resolve(*first_word(text))):
                raise Refused("That is no longer offered.")
            require_role(call.person, resolved[0].role)
            card = await resolved[0].run(replace(call, text=resolved[1]))
        except Pause as pause:
            entry = InboxEntry(id=call.id, message=message, run_as=RunAs(person=call.person.id))
            request = await self._paused.pause(whole.tx, entry, pause.ask, [call.conversation])
            return f"Waits for your answer to {request.code}, above."
        except PatchbayError as error:
            card = Card(kind="error", text=str(error))
        else:
            whole.tx.expectations += call.tx.expectations
            whole.tx.steps += call.tx.steps
        if not card:
            return "Done."
        is_long = len(card.text) > LONGEST_RESULT or "```" in card.text
        if is_long or card.rows or card.files or card.actions:
            self._outbox.show(whole.tx, reply_to(call), card)
            return "See above."
        self._outbox.amend(whole.tx, reply_to(call), card)  # it may have shown its progress there
        return ("⚠️ Not done. " if card.kind == "error" else "") + " ".join(card.text.split())
