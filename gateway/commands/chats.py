"""Commands that give a whole channel or group to a project, a builder or a category, and `!reconcile`."""

import re
from contextlib import suppress
from typing import cast

from bindings.bindings import BindingStore, Trigger
from bindings.builders import BuilderStore, ChatAssignment, ChatAssignmentStore
from bindings.ids import Conversation, derive_id
from bindings.projects import ChatBinding, parse, set_chats
from bindings.store import DAY, Store
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.chats import Chats
from gateway.projects.names import kebab
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import Projects, label
from gateway.projects.reconcile import Drift, Reconciler
from gateway.sessions.notices import Notices
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.wording import arguments, count

MAX_ITEMS = 30
_TRIGGERS = {"all": "all", "all_messages": "all", "mention": "mention", "mentions": "mention"}
_HEARS = {"all": "Every message here goes to it.", "mention": "Mention Patchbay to talk to it."}


class ChatCommands(Component):
    _store: Store
    _bindings: BindingStore
    _builders: BuilderStore
    _assignments: ChatAssignmentStore
    _notices: Notices
    _orchestrator: Orchestrator
    _projects: Projects
    _chats: Chats
    _builder_sessions: BuilderSessions
    _reconciler: Reconciler

    def commands(self) -> list[Command]:
        return [
            Command("bind", "Give this whole chat to a project or builder", self.bind, "ID|BUILDER [all|mention]"),
            Command("bind category", "Give this whole chat to a category", self.bind_category, "NAME [all|mention]"),
            Command("unbind", "Take this chat back", self.unbind),
            Command(
                "reconcile",
                "Bring the workspace in line with the list",
                lambda call: self.reconcile(call, call.text.strip().lower()),
                "[NUMBER …]",
                slow=True,
                tool=True,
            ),
        ]

    async def bind(self, call: Call) -> Card:
        place, typed, trigger = _read(call, "`!bind ID`, `!bind BUILDER` or `!bind category NAME`")
        loaded, builder = await self._projects.load(), None
        if not typed.lstrip("#").isdecimal():
            with suppress(Refused):
                builder = await self._builder_sessions.named(call, typed)
        if builder and not builder.project:
            await self._leave(call, place)
            await self._chats.bind(call.tx, place, builder.session, trigger, call.person.id)
            return Card(text=f"This chat is now {code(builder.name)}'s. {_HEARS[trigger]}")
        project = loaded.find(builder.project if builder else typed)
        running = [each.name for each in await self._builders.all(project.id) if not each.stopped]
        if not builder and len(running) > 1:
            raise Refused(f"{label(project)} has {' and '.join(map(code, running))}. Name one: `!bind BUILDER`.")
        assignment = ChatAssignment(
            conversation=place, trigger=trigger, project=project.id, builder=builder.name if builder else ""
        )
        await self._leave(call, place, but_for=project.id)
        await self._write(call, assignment, bound=True)
        if speaker := await self._chats.assign(call.tx, assignment, call.person.id):
            return Card(text=f"This chat is now {code(speaker.name)}'s. {_HEARS[trigger]}")
        start = f"Start its builder with `!builder start {project.id}`."
        return Card(text=f"This chat is now for {label(project)}. {start}")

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
        place = call.conversation.parent
        if not any([await self._leave(call, place), await self._bindings.free(call.tx, place)]):
            raise Refused("This chat is not bound. To leave a thread's session, use `!detach`.")
        return Card(text="This chat is unbound. Its builder, if any, works on: reach it with `!to BUILDER TEXT`.")

    async def reconcile(self, call: Call, wanted: str) -> Card:
        if wanted == "chats":
            found = await self._reconciler.of_chats((await self._projects.load()).list)
        else:
            found = await self._reconciler.items()
        # A gateway that died half-way does what is left of what was agreed, whose numbers have changed since.
        if agreed := await self._store.redis.smembers(f"reconciling:{call.id}"):
            return await self._apply_all(call, [item for item in found if item.text in agreed], len(agreed))
        possible = [item for item in found if item.apply]
        items = dict(enumerate(possible[:MAX_ITEMS], 1))
        by_hand = [f"- {item.text}" for item in found if not item.apply]
        rest = [f"- and {len(by_hand) - MAX_ITEMS:,} more"] if by_hand[MAX_ITEMS:] else []
        notes = "\n".join(by_hand[:MAX_ITEMS] + rest)
        notes = notes and f"For you to look at:\n{notes}"
        if not items:
            return Card(text=notes or "The list, the builders, their sessions and the chats all agree.")
        if wanted not in ("", "all", "chats"):
            items, notes = _chosen(items, wanted), ""
        heading = "The chats in the project list have changed. Apply this?" if wanted == "chats" else "Apply this?"
        lines = "\n".join(f"- **{number}** {item.text}" for number, item in items.items())
        choose = "For only some, use numbers: `!reconcile 1 2`." if len(items) > 1 and not wanted else ""
        more = f"{len(possible) - MAX_ITEMS:,} more follow in the next `!reconcile`." if possible[MAX_ITEMS:] else ""
        call.confirm(paragraphs(f"{heading}\n{lines}", more, choose, notes), version=derive_id(lines))

        tx = call.tx.sibling()
        tx.do("SADD", f"reconciling:{call.id}", *(item.text for item in items.values()))
        tx.do("EXPIRE", f"reconciling:{call.id}", 30 * DAY)
        await self._store.commit(tx)
        return await self._apply_all(call, list(items.values()), len(items))

    async def _apply_all(self, call: Call, items: list[Drift], agreed: int) -> Card:
        await self._notices.show_progress(call, "Reconciling")
        failures = [failure for item in items if (failure := await self._apply(call, item))]
        return Card(text="\n".join([f"Applied {count(agreed - len(failures), 'change')}.", *failures]))

    async def _apply(self, call: Call, item: Drift) -> str:
        assert item.apply
        async with self._orchestrator.one_at_a_time("chats"):
            try:
                await item.apply(tx := call.tx.sibling(), call)
            except Refused as error:
                return f"- ⚠️ {item.text}: {error}"
            await self._store.commit(tx)
        return ""

    async def _leave(self, call: Call, place: Conversation, but_for: str = "") -> bool:
        """Take the chat from whatever had it, and say whether anything did."""
        if not (assignment := await self._assignments.at(place)):
            return False
        if assignment.project not in ("", but_for):
            await self._write(call, assignment, bound=False)
        self._assignments.remove(call.tx, assignment)
        return True

    async def _write(self, call: Call, assignment: ChatAssignment, *, bound: bool) -> None:
        place = assignment.conversation
        ours = ChatBinding(
            platform=place.channel, channel_id=place.place, trigger=assignment.trigger, builder=assignment.builder
        )

        def change(text: str) -> str:
            chats = project.chats if (project := parse(text).get(assignment.project)) else ()
            others = [chat for chat in chats if (chat.platform, chat.channel_id) != (ours.platform, ours.channel_id)]
            wanted = [*others, ours] if bound else others
            return text if set(wanted) == set(chats) else set_chats(text, assignment.project, wanted)

        await self._projects.edit(change, call.person.name)


def _read(call: Call, usage: str) -> tuple[Conversation, str, Trigger]:
    if call.message.direct:
        raise Refused("A direct conversation stays yours. Use this in a group or channel, or use `!to BUILDER TEXT`.")
    words = arguments(call.text)
    trigger = _TRIGGERS[words.pop().lower()] if len(words) > 1 and words[-1].lower() in _TRIGGERS else "all"
    if not words:
        raise Refused(f"Use {usage}.")
    return call.conversation.parent, " ".join(words), cast(Trigger, trigger)


def _chosen(items: dict[int, Drift], typed: str) -> dict[int, Drift]:
    spans = re.findall(r"(\d{1,3})(?:\s*[-–]\s*(\d{1,3}))?", typed)
    numbers = {number for first, last in spans for number in range(int(first), int(last or first) + 1)}
    if not numbers or not numbers <= set(items):
        raise Refused(f"Choose numbers from 1 to {len(items)}. See them with `!reconcile`.")
    return {number: item for number, item in items.items() if number in numbers}
