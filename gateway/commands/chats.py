"""Commands that give a whole channel or group to a project, a builder or a category, and `!reconcile`."""

from contextlib import suppress
from typing import cast

from bindings.bindings import BindingStore, Trigger
from bindings.builders import BuilderStore, ChatAssignment, ChatAssignmentStore
from bindings.ids import Conversation
from gateway.commands.reconcile import ReconcileCommands
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.chats import Chats, describe
from gateway.projects.names import as_argument, builder_name, kebab
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import Projects, label
from gateway.sessions.notices import Notices
from gateway.state.whereabouts import API_CHANNEL
from gateway.toolkit.commands import refuse_words
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import arguments

_TRIGGERS = {"all": "all", "all_messages": "all", "mention": "mention", "mentions": "mention"}
_HEARS = {"all": "Every message here goes to it.", "mention": "Mention Patchbay to talk to it."}


class ChatCommands(Component):
    _channels: Channels
    _bindings: BindingStore
    _builders: BuilderStore
    _assignments: ChatAssignmentStore
    _notices: Notices
    _orchestrator: Orchestrator
    _projects: Projects
    _chats: Chats
    _builder_sessions: BuilderSessions
    _reconciling: ReconcileCommands

    def commands(self) -> list[Command]:
        return [
            Command("bind", "Give this whole chat to a project or builder", self.bind, "ID|BUILDER [all|mention]"),
            Command("bind category", "Give this whole chat to a category", self.bind_category, "NAME [all|mention]"),
            Command("unbind", "Take this chat back", self.unbind),
            Command("builder chat", "Make a group for a builder", self.make_chat, "[BUILDER] [CHANNEL]", slow=True),
            *self._reconciling.commands(),
        ]

    async def bind(self, call: Call) -> Card:
        place, typed, trigger = _read(call, "`!bind ID`, `!bind BUILDER` or `!bind category NAME`")
        loaded, builder = await self._projects.load(), None
        if not typed.lstrip("#").isdecimal():
            with suppress(Refused):
                builder = await self._builder_sessions.named(call, typed)
        number, _, name = typed.lstrip("#").replace("-", " ", 1).partition(" ")
        if builder:
            id, name = builder.project, builder.name
        elif number.isdecimal() and (project := loaded.list.get(number)) and kebab(name):
            id, name = project.id, builder_name(project, name)  # one that is still to start
        else:
            id, name = (project := loaded.find(typed)).id, ""
            if len(running := [each.name for each in await self._builders.all(id) if not each.stopped]) > 1:
                raise Refused(f"{label(project)} has {' and '.join(map(code, running))}. Name one: `!bind BUILDER`.")
        assignment = ChatAssignment(conversation=place, trigger=trigger, project=id, builder=name)
        await self._leave(call, place, but_for=id)
        await self._chats.write(assignment, call.person.name, bound=True)
        if speaker := await self._chats.assign(call.tx, assignment, call.person.id):
            has_another = not name and any(each.conversation != place for each in await self._chats.chats_of(speaker))
            return Card(
                text=f"This chat is now {code(speaker.name)}'s. {_HEARS[trigger]}",
                footer=f"To keep it for a second builder instead, use `!bind {id} NAME`" if has_another else "",
            )
        whose = f"the builder {code(name)}" if name else label(loaded.find(id))
        start = code(f"!builder start {id} {as_argument(name)}".replace("  ", " ").strip())
        return Card(text=f"This chat is now for {whose}. Start {'it' if name else 'its builder'} with {start}.")

    async def bind_category(self, call: Call) -> Card:
        place, typed, trigger = _read(call, "`!bind category NAME`")
        categories = sorted({p.category.lower() for p in (await self._projects.load()).list.projects} - {""})
        name = next((category for category in categories if kebab(category) == kebab(typed)), typed.lower())
        await self._leave(call, place)
        for other in await self._assignments.all():
            if other.category == name:
                self._assignments.remove(call.tx, other)
        assignment = ChatAssignment(conversation=place, trigger=trigger, category=name, by=call.person.id)
        self._assignments.put(call.tx, assignment)
        if not await self._chats.builder_in(place):
            await self._bindings.free(call.tx, place)
        return Card(
            text=f"This chat is now for the category {code(name)}. Its next builder will talk here.",
            footer="" if name in categories else f"No project has its files in {code(f'.ai/projects/{name}/')} yet",
        )

    async def unbind(self, call: Call) -> Card:
        refuse_words("unbind", call.text)
        place = call.conversation.parent
        if not any([await self._leave(call, place), await self._bindings.free(call.tx, place)]):
            raise Refused("This chat is not bound. To leave a thread's session, use `!detach`.")
        return Card(text="This chat is unbound. Its builder, if any, works on: reach it with `!to BUILDER TEXT`.")

    async def make_chat(self, call: Call) -> Card:
        words, channels = arguments(call.text), [name for name in self._channels if name != API_CHANNEL]
        typed = words.pop().lower() if words and words[-1].lower() in channels else ""
        builder = await self._builder_sessions.named(call, " ".join(words))
        if closed := (await self._builder_sessions.session_of(builder)).closed:
            raise Refused(closed)
        channel = typed or call.conversation.channel
        if channel == API_CHANNEL:
            if len(channels) != 1:
                where = " or ".join(code(f"!builder chat {as_argument(builder.name)} {name}") for name in channels)
                raise Refused(f"Say where: {where}." if where else "No chat is set up. Add one with `patchbay setup`.")
            [channel] = channels
        async with self._orchestrator.one_at_a_time("chats"):
            has = [each for each in await self._chats.chats_of(builder) if each.conversation.channel == channel]
            if own := next((each for each in has if each.builder), None):
                return Card(text=f"{code(builder.name)} has the {describe(own)}. To replace it, `!unbind` it there.")
            projects = [each for each in await self._assignments.all() if each.project == builder.project != ""]
            beside = next(
                (each for each in has + projects if each.conversation.channel == channel),
                ChatAssignment(conversation=Conversation(channel=channel, place="")),
            )
            await self._notices.show_progress(call, f"Making a chat for {code(builder.name)}")
            chat = await self._chats.make(call, beside, builder.project, builder.name)
            assert chat.conversation
            await self._chats.bind(call.tx, chat.conversation, builder.session, chat.trigger, call.person.id)
        hello = Card(text=f"This chat is {code(builder.name)}'s. {_HEARS[chat.trigger]}")
        await self._notices.tell(call.tx, call.id, hello, [chat.conversation])
        return Card(text=f"Talk to {code(builder.name)} {chat.words}.")

    async def _leave(self, call: Call, place: Conversation, but_for: str = "") -> bool:
        """Take the chat from whatever had it, and say whether anything did."""
        if not (assignment := await self._assignments.at(place)):
            return False
        if assignment.project not in ("", but_for):
            await self._chats.write(assignment, call.person.name, bound=False)
        self._assignments.remove(call.tx, assignment)
        return True


def _read(call: Call, usage: str) -> tuple[Conversation, str, Trigger]:
    if call.message.direct:
        raise Refused("A direct conversation stays yours. Use this in a group or channel, or use `!to BUILDER TEXT`.")
    words = arguments(call.text)
    trigger = _TRIGGERS[words.pop().lower()] if len(words) > 1 and words[-1].lower() in _TRIGGERS else "all"
    if not words:
        raise Refused(f"Use {usage}.")
    return call.conversation.parent, " ".join(words), cast(Trigger, trigger)
