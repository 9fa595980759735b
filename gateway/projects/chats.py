"""Which chat a builder talks in."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from bindings.bindings import Binding, BindingStore, Trigger
from bindings.builders import Builder, BuilderStore, ChatAssignment, ChatAssignmentStore
from bindings.ids import Conversation, derive_id
from bindings.projects import ChatBinding, Project, ProjectList
from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError, Refused
from gateway.projects.names import as_argument
from gateway.sessions.access import Access
from gateway.sessions.notices import reply_to
from gateway.state.outbox import Envelope, Outbox
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code


@dataclass(frozen=True)
class Chat:
    conversation: Conversation | None
    """None where there is no place for it but someone's direct messages."""
    words: str
    trigger: Trigger = "all"


def describe(assignment: ChatAssignment) -> str:
    return f"{assignment.conversation.channel} chat {code(assignment.conversation.place)}"


class Chats(Component):
    _store: Store
    _channels: Channels
    _whereabouts: Whereabouts
    _outbox: Outbox
    _bindings: BindingStore
    _builders: BuilderStore
    _assignments: ChatAssignmentStore
    _access: Access

    def wanted_by(self, project: Project) -> list[ChatAssignment]:
        """What the list says, on the channels that are set up."""
        assignments = []
        for chat in self._ours(project):
            with suppress(Refused):
                place = Conversation(channel=chat.platform, place=self._place(chat))
                assignments.append(
                    ChatAssignment(conversation=place, trigger=chat.trigger, project=project.id, builder=chat.builder)
                )
        return assignments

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
        return [chat for chat in chats if chat.responder == "patchbay" and chat.platform in self._channels]

    def _place(self, chat: ChatBinding) -> str:
        return self._channels[chat.platform].place(chat.channel_id)

    async def not_in_force(self, wanted: Iterable[ChatAssignment]) -> list[ChatAssignment]:
        """Of those that the list asks for. It is never given a conversation that is known to be someone's own."""
        in_force = [assignment.but(by="") for assignment in await self._assignments.all()]
        homes = [await self._whereabouts.homes_of(person) for person in self._access.people.values()]
        private = {place.parent for each in homes for kind, place in each.items() if kind != "shared"}
        return [each for each in wanted if each not in in_force and each.conversation not in private]

    async def differences(self, projects: ProjectList) -> tuple[list[ChatAssignment], list[ChatAssignment]]:
        """Those in the list that are not in force, and those in force that have left the list."""
        wanted = {each.conversation: each for project in projects.projects[::-1] for each in self.wanted_by(project)}
        in_force = await self._assignments.all()
        undecided = {"", *(problem.id for problem in projects.problems)}  # a typo in an entry is not its removal
        left = [each for each in in_force if each.project not in undecided and each.conversation not in wanted]
        configured = [each for each in left if each.conversation.channel in self._channels]
        return await self.not_in_force(reversed(wanted.values())), configured

    async def assign(self, tx: Transaction, assignment: ChatAssignment, by: str) -> Builder | None:
        """Put it in force, and bind it to the builder that it names, or to its project's first."""
        self._assignments.put(tx, assignment.but(by=by))
        builders = await self._builders.all(assignment.project) if assignment.project else []
        builder = next((each for each in builders if not each.stopped and assignment.builder in ("", each.name)), None)
        if builder:
            await self.bind(tx, assignment.conversation, builder.session, assignment.trigger, by)
        else:
            await self._bindings.free(tx, assignment.conversation)
        return builder

    async def bind(self, tx: Transaction, conversation: Conversation, session: str, trigger: Trigger, by: str) -> None:
        previous = await self._bindings.free(tx, conversation)
        binding = Binding(conversation=conversation, session=session, by_owner=True, trigger=trigger, by=by)
        self._bindings.bind(tx, binding.but(level=previous.level) if previous else binding)

    async def builder_in(self, conversation: Conversation) -> str:
        _, session = await self._bindings.find_with_session(conversation)
        return session.name if session and session.kind == "builder" else ""

    async def choose(self, call: Call, project: Project | None, name: str) -> Chat:
        assignments = await self._assignments.all()
        own = [each for each in assignments if project and each.project == project.id]
        category = project.category.lower() if project else ""
        shared = [each for each in assignments if category and each.category == category]
        for assignment in sorted(own, key=lambda assignment: assignment.builder != name) + shared:
            if assignment.builder in ("", name) and not await self.builder_in(assignment.conversation):
                here = assignment.conversation == call.conversation.parent
                whose = "the project's chat" if assignment.project else f"the chat of {code(assignment.category)}"
                return Chat(assignment.conversation, "here" if here else f"in {whose}", assignment.trigger)
        if taken := next(iter(own + shared), None):
            return await self._beside(call, taken, name)
        if call.conversation.thread and not await self.builder_in(call.conversation):
            return Chat(call.conversation, "in this thread")
        return await self._thread_in(call, call.conversation.parent, name)

    async def _beside(self, call: Call, taken: ChatAssignment, name: str) -> Chat:
        """A new group for the owners and those who have written in the taken one, or else a thread."""
        where = taken.conversation
        writers = await self._whereabouts.writers(where)
        people = [person for person in self._access.people.values() if person.role == "owner" or person.id in writers]
        try:
            senders = self._access.identities(where.channel, people)
            group = await self._channels[where.channel].open_place(derive_id(call.id, name), name, senders)
        except PatchbayError as error:
            chat = await self._thread_in(call, where, name)
            return Chat(chat.conversation, f"{chat.words} (it could not get a chat of its own: {error})")
        return Chat(group, f"in a new {where.channel} chat of that name", taken.trigger)

    async def _thread_in(self, call: Call, place: Conversation, name: str) -> Chat:
        if self._channels[place.channel].abilities.threads:
            root, words = reply_to(call), "in this message's thread"
            if place != call.conversation:
                root, tx = Envelope(id=derive_id(call.id, "thread"), conversation=place), call.tx.sibling()
                self._outbox.show(tx, root, Card(text=f"🔨 Builder {code(name)} talks in this thread."))
                await self._store.commit(tx)
                words = "in a new thread"
            if thread := await self._outbox.thread_under(root):
                return Chat(thread, words)
        return Chat(None, f"with {code(f'!to {as_argument(name)} TEXT')}")
