"""Going on with a session in another channel."""

from bindings.bindings import Binding
from bindings.ids import Conversation, derive_id
from bindings.sessions import Session
from gateway.commands.group import Group
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Option, Question
from gateway.delivery.quiet_hours import direct_conversation, note_writer
from gateway.sessions.access import API_CHANNEL
from gateway.sessions.cards import changes_line
from gateway.state.outbox import Envelope
from gateway.toolkit.markdown import as_text, code, plain
from gateway.toolkit.wording import dotted, unquote


class HandoffCommands(Group):
    def commands(self) -> list[Command]:
        summary = "Go on with this session on your phone"
        return [Command("handoff", summary, self.handoff, "[CHANNEL]", "member", slow=True)]

    async def handoff(self, call: Call) -> Card:
        core, (_, session) = self.core, await self.here(call, "member")
        if session.kind == "assistant":
            raise Refused("An assistant stays in its own conversation. Use this in a coding session.")
        if call.person.role != "owner" and session.started_by != call.person.id:
            raise Refused("Only an owner can take that session elsewhere. Ask one.")
        channel = self._channel(call)
        bound = [binding.conversation for binding in await core.bindings.of_session(session.key)]
        place = next((each for each in bound if each.channel == channel), None)
        if place == call.conversation:
            return Card(text="This session is here already.")
        if place:
            core.outbox.show(
                call.tx, _envelope(call, session, place), await self._recap(session, "Reply here to go on")
            )
        else:
            place = await self._bind_direct(call, session, channel)
        note_writer(call.tx, call.person, place)  # they are on their way there, so nothing waits for desk or morning
        core.queue.wake(call.tx, session)
        return Card(text=f"This session goes on in {channel}, where a recap waits for you. It stays open here too.")

    def _channel(self, call: Call) -> str:
        channels = [name for name in self.core.channels if name != API_CHANNEL]
        if not channels:
            raise Refused("No chat is set up. Add one with `patchbay setup slack` or `patchbay setup whatsapp`.")
        typed = "".join(unquote(call.text).lower().removeprefix("to ").split()).rstrip(".")
        if not typed and len(channels) > 1:
            options = tuple(Option(label=name) for name in channels)
            typed = call.ask(Question(text="Where should this session go on?", options=options))[0].lower()
        if typed and typed not in channels:
            choices = " or ".join(code(f"!handoff {name}") for name in channels)
            raise Refused(f"{code(typed, 40)} is not set up. Use {choices}.")
        return typed or channels[0]

    async def _bind_direct(self, call: Call, session: Session, channel: str) -> Conversation:
        """A thread of their direct conversation where there are threads, so that their assistant keeps its place."""
        core = self.core
        if not (place := await direct_conversation(core.store, call.person, channel)):
            raise Refused(f"Send Patchbay a direct message in {channel} once, so that it can reach you. Then retry.")
        envelope = _envelope(call, session, place)
        if core.channels[channel].abilities.threads:
            note_writer(tx := call.tx.sibling(), call.person, place)
            core.outbox.show(tx, envelope, await self._recap(session, "Reply in this thread to go on"))
            await core.store.commit(tx)
            if not (thread := await core.outbox.thread_under(envelope)):
                raise Refused(f"{channel} is not taking messages. Try again later.")
            place = thread
        else:
            recap = await self._recap(session, "Write here to go on, or leave it with `!detach`")
            core.outbox.show(call.tx, envelope, recap)
        if (previous := await core.bindings.find(place)) and previous.conversation == place:
            core.bindings.unbind(call.tx, previous)
        core.bindings.bind(call.tx, Binding(conversation=place, session=session.key, by_owner=False, by=call.person.id))
        return place

    async def _recap(self, session: Session, how: str) -> Card:
        core = self.core
        blocks = [f"📲 **{plain(session.name or session.title, 60) or 'New session'}** goes on here."]
        for past in await core.history.turns(session.key, last=1):
            blocks.append(f"> **{plain(past.author)}:** {plain(past.prompt, 200)}")
            blocks.append(dotted(plain(as_text(past.answer), 400) or past.ending.kind, changes_line(past.changes)))
        for turn in core.mask(tuple(await core.queue.turns(session)))[:1]:
            blocks.append(f"Now working on: {plain(turn.prompt.text, 200)}")
        return Card(text="\n\n".join(blocks), footer=how)


def _envelope(call: Call, session: Session, place: Conversation) -> Envelope:
    return Envelope(id=derive_id(call.id, "recap"), conversation=place, session=session.key)
