"""Which chat a builder talks in."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from bindings.bindings import Binding, BindingStore, Trigger
from bindings.builders import Builder, BuilderStore, ChatAssignment, ChatAssignmentStore, OpenClawChatStore
from bindings.ids import Conversation, derive_id
from bindings.projects import ChatBinding, Project, ProjectList, parse, set_chats
from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError, Refused
from gateway.projects.names import as_argument, dashed
from gateway.projects.projects import Projects
from gateway.sessions.access import Access
from gateway.sessions.notices import reply_to
from gateway.state.outbox import Envelope, Outbox
from gateway.state.whereabouts import API_CHANNEL, Whereabouts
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


def suits(assignment: ChatAssignment, project: str, builder: str) -> bool:
    """Whether that builder may have the chat. The list may name it without the id in front."""
    named = dashed(assignment.builder)
    is_named = assignment.builder == builder or dashed(builder) in (named, f"{dashed(project)}-{named}")
    return not assignment.category and assignment.project == project and (is_named or not assignment.builder)


class Chats(Component):
    _store: Store
    _channels: Channels
    _whereabouts: Whereabouts
    _outbox: Outbox
    _bindings: BindingStore
    _builders: BuilderStore
    _assignments: ChatAssignmentStore
    _openclaws: OpenClawChatStore
    _access: Access
    _projects: Projects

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

    async def assign(self, tx: Transaction, assignment: ChatAssignment, by: str, starting: str = "") -> Builder | None:
        """Put it in force, and bind it, unless it is left for the builder that is `starting`."""
        self._assignments.put(tx, assignment.but(by=by))
        self._openclaws.remove(tx, assignment)
        builders = await self._running_for(assignment)
        there = await self.builder_in(assignment.conversation)
        builder = next((each for each in builders if each.name == there), None)
        if not builder and not (starting and suits(assignment, assignment.project, starting)):
            builder = await self.waiting_for(assignment) or next(iter(builders), None)
        if builder:
            await self.bind(tx, assignment.conversation, builder.session, assignment.trigger, by)
        else:
            await self._bindings.free(tx, assignment.conversation)
        return builder

    async def waiting_for(self, assignment: ChatAssignment) -> Builder | None:
        """The running builder that it names, or else one of its project's that has no whole chat."""
        for builder in await self._running_for(assignment):
            if assignment.builder or not await self.chats_of(builder):
                return builder
        return None

    async def chats_of(self, builder: Builder) -> list[ChatAssignment]:
        places = {binding.conversation for binding in await self._bindings.of_session(builder.session)}
        return [each for each in await self._assignments.all() if each.conversation in places]

    async def _running_for(self, assignment: ChatAssignment) -> list[Builder]:
        builders = await self._builders.all(assignment.project)
        return [each for each in builders if not each.stopped and suits(assignment, each.project, each.name)]

    async def write(self, assignment: ChatAssignment, by: str, *, bound: bool) -> None:
        """To its project's entry in the list, or out of it."""
        place = assignment.conversation
        ours = ChatBinding(
            platform=place.channel, channel_id=place.place, trigger=assignment.trigger, builder=assignment.builder
        )

        def change(text: str) -> str:
            chats = project.chats if (project := parse(text).get(assignment.project)) else ()
            others = [chat for chat in chats if chat.place != ours.place]
            wanted = [*others, ours] if bound else others
            return text if set(wanted) == set(chats) else set_chats(text, assignment.project, wanted)

        if assignment.project:
            await self._projects.edit(change, by)

    async def release(self, call: Call, builder: Builder) -> None:
        """Give up the chats that were for this builder alone. One that stays in the list stays in force."""
        for assignment in await self._assignments.all():
            if assignment.builder and suits(assignment, builder.project, builder.name):
                with suppress(Refused):
                    await self.write(assignment, call.person.name, bound=False)
                    self._assignments.remove(call.tx, assignment)

    async def bind(self, tx: Transaction, conversation: Conversation, session: str, trigger: Trigger, by: str) -> None:
        previous = await self._bindings.free(tx, conversation)
        binding = Binding(conversation=conversation, session=session, by_owner=True, trigger=trigger, by=by)
        self._bindings.bind(tx, binding.but(level=previous.level) if previous else binding)

    async def builder_in(self, conversation: Conversation) -> str:
        _, session = await self._bindings.find_with_session(conversation)
        return session.name if session and session.kind == "builder" else ""

    async def choose(self, call: Call, project: Project | None, name: str) -> Chat:
        assignments, id = await self._assignments.all(), project.id if project else ""
        own = [each for each in assignments if each.project == id and (id or each.builder == name)]
        category = project.category.lower() if project else ""
        shared = [each for each in assignments if category and each.category == category]
        for assignment in sorted(own, key=lambda assignment: not assignment.builder) + shared:
            is_open = assignment.category or suits(assignment, id, name)
            if is_open and not await self.builder_in(assignment.conversation):
                is_here = assignment.conversation == call.conversation.parent
                whose = "its own chat" if assignment.builder else "the project's chat"
                whose = f"the chat of {code(assignment.category)}" if assignment.category else whose
                return Chat(assignment.conversation, "here" if is_here else f"in {whose}", assignment.trigger)
        if taken := next(iter(own + shared), None):
            return await self._beside(call, taken, id, name)
        if call.conversation.thread and not await self.builder_in(call.conversation):
            return Chat(call.conversation, "in this thread")
        here = call.conversation.parent
        has_sibling = id and any(each.name != name and not each.stopped for each in await self._builders.all(id))
        if has_sibling and here.channel != API_CHANNEL and not self._channels[here.channel].abilities.threads:
            return await self._beside(call, ChatAssignment(conversation=here), id, name)
        return await self._thread_in(call, here, name)

    async def make(self, call: Call, beside: ChatAssignment, project: str, name: str) -> Chat:
        """A builder's own group, for the owners and those who have written in the chat that it is `beside`."""
        channel, writers = beside.conversation.channel, await self._whereabouts.writers(beside.conversation)
        people = [person for person in self._access.people.values() if person.role == "owner" or person.id in writers]
        senders = self._access.identities(channel, people)
        group = await self._channels[channel].open_place(derive_id(call.id, name), name, senders)
        assignment = ChatAssignment(conversation=group, trigger=beside.trigger, project=project, builder=name)
        words = f"in a new {channel} chat of that name"
        try:
            await self.write(assignment, call.person.name, bound=True)
        except Refused as error:
            bind = code(f"!bind {as_argument(name)}")
            return Chat(group, f"{words}. That is not in the list: {error} Then send {bind} there", beside.trigger)
        self._assignments.put(tx := call.tx.sibling(), assignment.but(by=call.person.id))
        await self._store.commit(tx)
        return Chat(group, words, beside.trigger)

    async def _beside(self, call: Call, taken: ChatAssignment, project: str, name: str) -> Chat:
        """A new group, or else a thread."""
        try:
            return await self.make(call, taken, project, name)
        except PatchbayError as error:
            chat = await self._thread_in(call, taken.conversation, name)
            return Chat(chat.conversation, f"{chat.words}. It could not get a chat of its own: {error}".rstrip("."))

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
