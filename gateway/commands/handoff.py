"""Going on with a session in another channel."""

from bindings.bindings import Binding, BindingStore
from bindings.ids import Conversation, derive_id
from bindings.sessions import Session
from bindings.store import Store
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Option, Question
from gateway.sessions.cards import changes_line
from gateway.sessions.finder import SessionFinder
from gateway.sessions.history import History
from gateway.sessions.queue import TurnQueue
from gateway.state.outbox import Envelope, Outbox
from gateway.state.whereabouts import API_CHANNEL, Whereabouts
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import as_text, code, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import dotted, unquote


class HandoffCommands(Component):
    _store: Store
    _mask: Masker
    _channels: Channels
    _whereabouts: Whereabouts
    _outbox: Outbox
    _bindings: BindingStore
    _queue: TurnQueue
    _history: History
    _finder: SessionFinder

    def commands(self) -> list[Command]:
        summary = "Go on with this session on your phone"
        return [Command("handoff", summary, self.handoff, "[CHANNEL]", "member", slow=True)]

    async def handoff(self, call: Call) -> Card:
        _, session = await self._finder.here(call, "member")
        if session.kind == "assistant":
            raise Refused("An assistant stays in its own conversation. Use this in a coding session.")
        if call.person.role != "owner" and session.started_by != call.person.id:
            raise Refused("Only an owner can take that session elsewhere. Ask one.")
        channel = self._channel(call)
        bound = [binding.conversation for binding in await self._bindings.of_session(session.key)]
        place = next((each for each in bound if each.channel == channel), None)
        if place == call.conversation:
            return Card(text="This session is here already.")
        if place:
            recap = await self._recap(session, "Reply here to go on")
            self._outbox.show(call.tx, _envelope(call, session, place), recap)
        else:
            place = await self._bind_direct(call, session, channel)
        # They are on their way there, so nothing waits for desk or morning.
        self._whereabouts.note_writer(call.tx, call.person, place)
        self._queue.wake(call.tx, session)
        return Card(text=f"This session goes on in {channel}, where a recap waits for you. It stays open here too.")

    def _channel(self, call: Call) -> str:
        channels = [name for name in self._channels if name != API_CHANNEL]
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
        if not (place := await self._whereabouts.direct_conversation(call.person, channel)):
            raise Refused(f"Send Patchbay a direct message in {channel} once, so that it can reach you. Then retry.")
        envelope = _envelope(call, session, place)
        if self._channels[channel].abilities.threads:
            self._whereabouts.note_writer(tx := call.tx.sibling(), call.person, place)
            self._outbox.show(tx, envelope, await self._recap(session, "Reply in this thread to go on"))
            await self._store.commit(tx)
            if not (thread := await self._outbox.thread_under(envelope)):
                raise Refused(f"{channel} is not taking messages. Try again later.")
            place = thread
        else:
            recap = await self._recap(session, "Write here to go on, or leave it with `!detach`")
            self._outbox.show(call.tx, envelope, recap)
        await self._bindings.free(call.tx, place)
        binding = Binding(conversation=place, session=session.key, by_owner=False, by=call.person.id)
        self._bindings.bind(call.tx, binding)
        return place

    async def _recap(self, session: Session, how: str) -> Card:
        blocks = [f"📲 **{plain(session.label, 60) or 'New session'}** goes on here."]
        if past := await self._history.last(session.key):
            blocks.append(f"> **{plain(past.author)}:** {plain(past.prompt, 200)}")
            changes = "undone" if past.undone else changes_line(past.changes)
            blocks.append(dotted(plain(as_text(past.answer), 400) or past.ending.kind, changes))
        for turn in self._mask(tuple(await self._queue.going(session)))[:1]:
            blocks.append(f"Now working on: {plain(turn.prompt.text, 200)}")
        return Card(text="\n\n".join(blocks), footer=how)


def _envelope(call: Call, session: Session, place: Conversation) -> Envelope:
    return Envelope(id=derive_id(call.id, "recap"), conversation=place, session=session.key)
