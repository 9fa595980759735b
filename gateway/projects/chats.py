"""Which chat a builder talks in."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from bindings.bindings import Binding, Trigger
from bindings.builders import Builder, Seat
from bindings.ids import Conversation, derive_id
from bindings.projects import ChatBinding, Project, ProjectList
from bindings.store import Transaction
from gateway.app.core import Core
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError, Refused
from gateway.delivery.quiet_hours import writers_key
from gateway.projects.names import as_argument
from gateway.sessions.notices import reply_to
from gateway.state.outbox import Envelope
from gateway.toolkit.markdown import code


@dataclass(frozen=True)
class Chat:
    conversation: Conversation | None
    """None where there is no place for it but someone's direct messages."""
    words: str
    trigger: Trigger = "all"


def describe(seat: Seat) -> str:
    return f"{seat.conversation.channel} chat {code(seat.conversation.place)}"


class Chats:
    def __init__(self, core: Core) -> None:
        self._core = core

    def wanted_by(self, project: Project) -> list[Seat]:
        """What the list says, on the channels that are set up."""
        seats = []
        for chat in self._ours(project):
            with suppress(Refused):
                place = Conversation(channel=chat.platform, place=self._place(chat))
                seats.append(Seat(conversation=place, trigger=chat.trigger, project=project.id, builder=chat.builder))
        return seats

    def mistakes_in(self, projects: ProjectList) -> Iterator[str]:
        """Of each chat in the list that could never match a conversation."""
        for project in projects.projects:
            for chat in self._ours(project):
                try:
                    self._place(chat)
                except Refused as error:
                    yield f"Line {project.line}: {error}"

    def _ours(self, project: Project) -> list[ChatBinding]:
        chats = () if project.archived else project.chats
        return [chat for chat in chats if chat.responder == "patchbay" and chat.platform in self._core.channels]

    def _place(self, chat: ChatBinding) -> str:
        return self._core.channels[chat.platform].place(chat.channel_id)

    async def not_in_force(self, wanted: Iterable[Seat]) -> list[Seat]:
        """Of those that the list asks for. It is never given a conversation that is known to be someone's own."""
        access, seats = self._core.access, [seat.but(by="") for seat in await self._core.seats.all()]
        homes = [await access.homes_of(person) for person in access.people.values()]
        private = {place.parent for each in homes for kind, place in each.items() if kind != "shared"}
        return [seat for seat in wanted if seat not in seats and seat.conversation not in private]

    async def differences(self, projects: ProjectList) -> tuple[list[Seat], list[Seat]]:
        """Those in the list that are not in force, and those in force that have left the list."""
        wanted = {seat.conversation: seat for project in projects.projects[::-1] for seat in self.wanted_by(project)}
        seats = await self._core.seats.all()
        undecided = {"", *(problem.id for problem in projects.problems)}  # a typo in an entry is not its removal
        left = [seat for seat in seats if seat.project not in undecided and seat.conversation not in wanted]
        configured = [seat for seat in left if seat.conversation.channel in self._core.channels]
        return await self.not_in_force(reversed(wanted.values())), configured

    async def seat(self, tx: Transaction, seat: Seat, by: str) -> Builder | None:
        """Put it in force, and bind it to the builder that it names, or to its project's first."""
        self._core.seats.put(tx, seat.but(by=by))
        builders = await self._core.builders.all(seat.project) if seat.project else []
        builder = next((each for each in builders if not each.stopped and seat.builder in ("", each.name)), None)
        if builder:
            await self.bind(tx, seat.conversation, builder.session, seat.trigger, by)
        else:
            await self.free(tx, seat.conversation)
        return builder

    async def bind(self, tx: Transaction, conversation: Conversation, session: str, trigger: Trigger, by: str) -> None:
        previous = await self.free(tx, conversation)
        binding = Binding(conversation=conversation, session=session, by_owner=True, trigger=trigger, by=by)
        self._core.bindings.bind(tx, binding.but(level=previous.level) if previous else binding)

    async def free(self, tx: Transaction, conversation: Conversation) -> Binding | None:
        binding = await self._core.bindings.find(conversation)
        if not binding or binding.conversation != conversation:
            return None
        self._core.bindings.unbind(tx, binding)
        return binding

    async def builder_in(self, conversation: Conversation) -> str:
        binding = await self._core.bindings.find(conversation)
        session = await self._core.sessions.get(binding.session) if binding else None
        return session.name if session and session.kind == "builder" else ""

    async def choose(self, call: Call, project: Project | None, name: str) -> Chat:
        seats = await self._core.seats.all()
        own = [seat for seat in seats if project and seat.project == project.id]
        shared = [seat for seat in seats if project and seat.category and seat.category == project.category.lower()]
        for seat in sorted(own, key=lambda seat: seat.builder != name) + shared:
            if seat.builder in ("", name) and not await self.builder_in(seat.conversation):
                here = seat.conversation == call.conversation.parent
                whose = "the project's chat" if seat.project else f"the chat of {code(seat.category)}"
                return Chat(seat.conversation, "here" if here else f"in {whose}", seat.trigger)
        if taken := next(iter(own + shared), None):
            return await self._beside(call, taken, name)
        if call.conversation.thread and not await self.builder_in(call.conversation):
            return Chat(call.conversation, "in this thread")
        return await self._thread_in(call, call.conversation.parent, name)

    async def _beside(self, call: Call, taken: Seat, name: str) -> Chat:
        """A new group for the owners and those who have written in the taken one, or else a thread."""
        core, where = self._core, taken.conversation
        writers = await core.store.redis.smembers(writers_key(where))
        people = [person for person in core.access.people.values() if person.role == "owner" or person.id in writers]
        try:
            senders = core.access.identities(where.channel, people)
            group = await core.channels[where.channel].open_place(derive_id(call.id, name), name, senders)
        except PatchbayError as error:
            chat = await self._thread_in(call, where, name)
            return Chat(chat.conversation, f"{chat.words} (it could not get a chat of its own: {error})")
        return Chat(group, f"in a new {where.channel} chat of that name", taken.trigger)

    async def _thread_in(self, call: Call, place: Conversation, name: str) -> Chat:
        core = self._core
        if core.channels[place.channel].abilities.threads:
            root, words = reply_to(call), "in this message's thread"
            if place != call.conversation:
                root, tx = Envelope(id=derive_id(call.id, "thread"), conversation=place), call.tx.sibling()
                core.outbox.show(tx, root, Card(text=f"🔨 Builder {code(name)} talks in this thread."))
                await core.store.commit(tx)
                words = "in a new thread"
            if thread := await core.outbox.thread_under(root):
                return Chat(thread, words)
        return Chat(None, f"with {code(f'!to {as_argument(name)} TEXT')}")
