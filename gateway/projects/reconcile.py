"""The difference between the list, `.builders/`, sessions and chats, as things that could be done about it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from bindings.bindings import BindingStore
from bindings.builders import Builder, BuilderStore, ChatAssignment, ChatAssignmentStore, OpenClawChatStore
from bindings.ids import derive_id
from bindings.projects import Project, ProjectList
from bindings.sessions import SessionStore
from bindings.store import Transaction
from gateway.contracts.commands import Call
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.chats import Chats, describe, suits
from gateway.projects.git import Git, Survey
from gateway.projects.names import kebab, project_of
from gateway.projects.openclaw import OpenClawBindings
from gateway.projects.projects import Projects, label
from gateway.sessions.agents import Agents
from gateway.state.inbox import Deferred, Inbox, InboxEntry
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, escape, paragraphs, plain
from gateway.toolkit.wording import first_few

MAX_ITEMS = 30
"""Limit (projects): Steps in one `!reconcile`."""
_OVER = ("integrated", "abandoned", "on-hold")
Apply = Callable[[Transaction, Call], Awaitable[object]]


@dataclass(frozen=True)
class Drift:
    text: str
    apply: Apply | None = None
    """None for what only a person can mend."""


def numbered(found: Sequence[Drift]) -> dict[int, Drift]:
    return dict(enumerate([item for item in found if item.apply][:MAX_ITEMS], 1))


def version_of(items: dict[int, Drift]) -> str:
    return derive_id(*(f"{number} {item.text}" for number, item in items.items()))


def question(items: dict[int, Drift], found: Sequence[Drift], *, is_part: bool = False) -> str:
    lines = "\n".join(f"- **{number}** {item.text}" for number, item in items.items())
    more = sum(1 for item in found if item.apply) - MAX_ITEMS
    return paragraphs(
        f"Apply this?\n{lines}",
        f"{more:,} more follow in the next `!reconcile`." if more > 0 else "",
        "For only some, use numbers: `!reconcile 1 2`." if len(items) > 1 and not is_part else "",
    )


class Reconciler(Component):
    """No item deletes a file."""

    _agents: Agents
    _inbox: Inbox
    _sessions: SessionStore
    _bindings: BindingStore
    _builders: BuilderStore
    _assignments: ChatAssignmentStore
    _openclaws: OpenClawChatStore
    _git: Git
    _projects: Projects
    _chats: Chats
    _openclaw: OpenClawBindings
    _builder_sessions: BuilderSessions

    async def items(self) -> list[Drift]:
        projects, survey = (await self._projects.load()).list, await self._git.survey()
        return [
            *[item async for item in self._of_builders(projects, survey)],
            *await self._of_chats(projects),
            *self._of_projects(projects, survey),
            *map(Drift, self._chats.mistakes_in(projects)),
            *map(_unfinished, survey.unfinished),
            *(Drift(f"Line {each.line}: {escape(each.text)}") for each in projects.problems if not each.archived),
            *await self._of_openclaw(projects),
        ]

    async def _of_chats(self, projects: ProjectList) -> list[Drift]:
        new, left = await self._chats.differences(projects)
        items = []
        for each in new:
            whom = f"builder {code(each.builder)}" if each.builder else f"project {plain(each.project)}"
            hears = "every message" if each.trigger == "all" else "mentions"
            items.append(Drift(f"Give the {describe(each)} to {whom}, for {hears}", partial(self._assign, each)))
        for each in left:
            text = f"Take the {describe(each)} from project {plain(each.project)}, as it has left the list"
            items.append(Drift(text, partial(self._unassign, each)))
        changing = {each.conversation for each in new + left}
        for each in await self._assignments.all():
            is_free = each.conversation not in changing and not await self._chats.builder_in(each.conversation)
            if is_free and (builder := await self._chats.waiting_for(each)):
                items.append(
                    Drift(f"Let {code(builder.name)} talk in the {describe(each)}", partial(self._assign, each))
                )
        return items

    async def _of_builders(self, projects: ProjectList, survey: Survey) -> AsyncIterator[Drift]:
        known = await self._builders.all()
        for name in survey.builders:
            if all(builder.name != name for builder in known):
                project = project_of(name, projects)
                whose = f"for {label(project)}" if project else "with no project"
                yield Drift(f"Adopt {code(name)} {whose}", partial(self._enlist, name, project))
        for builder in known:
            name, project = code(builder.name), projects.get(builder.project)
            if builder.name not in survey.builders:
                yield Drift(f"Forget {name}, as its folder is gone", partial(self._forget, builder))
            elif builder.stopped:
                continue
            elif not builder.project and (found := project_of(builder.name, projects)):
                yield Drift(f"Give {name} to {label(found)}", partial(self._enlist, builder.name, found))
            elif project and project.status in _OVER:
                stop = partial(self._builder_sessions.stop, builder=builder)
                yield Drift(f"Stop {name}, as its project is {project.status}", stop)
            elif await self._lost_its_session(builder):
                enlist = partial(self._enlist, builder.name, project)
                yield Drift(f"Give {name} another session, as its own is gone", enlist)
            elif project and "." not in (has := survey.builders[builder.name]):
                for repo in survey.sources:
                    if repo not in has and kebab(repo) in map(kebab, project.repos):
                        add = partial(self._defer, Deferred(name="add repository", arguments=(repo, builder.name)))
                        yield Drift(f"Add {code(repo)} to {name}", add)

    def _of_projects(self, projects: ProjectList, survey: Survey) -> list[Drift]:
        built = {project.id for name in survey.builders if (project := project_of(name, projects))}
        items, undecided = [], []
        for project in projects.projects:
            if project.id in built and project.status in ("conceived", "specified", "planned"):
                advice = code(f"!project {project.id} status implementing")
                text = f"{label(project)} has a builder but is {project.status}. If that is wrong: {advice}"
                items.append(Drift(text))
            elif project.id not in built and project.status == "implementing" and project.repos:
                start = partial(self._defer, Deferred(name="start idle", arguments=(project.id,)))
                items.append(Drift(f"Make an idle builder for {label(project)}", start))
            elif project.id not in built and project.status == "implementing":
                undecided.append(plain(project.id))
        if undecided:
            items.append(Drift(f"Implementing, with no builder: {first_few(undecided, 20)}. Use `!builder start ID`."))
        return items

    async def _of_openclaw(self, projects: ProjectList) -> list[Drift]:
        new, left = await self._openclaw.differences(projects)
        items = []
        for each in new:
            text = f"Let OpenClaw answer in the {describe(each)}, for project {plain(each.project)}"
            items.append(Drift(text, partial(self._give_to_openclaw, each)))
        for each in left:
            text = f"Take the {describe(each)} from OpenClaw, as the list no longer gives it that"
            items.append(Drift(text, partial(self._take_from_openclaw, each)))
        return items + [Drift(text) for text in await self._openclaw.troubles()]

    async def _lost_its_session(self, builder: Builder) -> bool:
        if not (session := await self._sessions.get(builder.session)):
            return True
        if session.fresh_from or not (agent := self._agents.get(session.agent)) or not agent.lists_sessions:
            return False
        listed = await agent.sessions(folder=session.folder) if session.remote_id else None
        return listed is not None and all(summary.remote_id != session.remote_id for summary in listed)

    async def _enlist(self, name: str, project: Project | None, tx: Transaction, call: Call) -> None:
        before = await self._builders.get(name)
        builder, _ = await self._builder_sessions.enlist(tx, call, name, project)
        for binding in await self._bindings.of_session(before.session) if before else ():
            await self._chats.bind(tx, binding.conversation, builder.session, binding.trigger, binding.by)
        for assignment in await self._assignments.all():
            if suits(assignment, builder.project, name) and not await self._chats.builder_in(assignment.conversation):
                await self._chats.bind(tx, assignment.conversation, builder.session, assignment.trigger, assignment.by)

    async def _forget(self, builder: Builder, tx: Transaction, call: Call) -> None:
        await self._builder_sessions.stop(tx, call, builder)
        self._builders.forget(tx, builder)

    async def _assign(self, assignment: ChatAssignment, tx: Transaction, call: Call) -> None:
        await self._chats.assign(tx, assignment, call.person.id)

    async def _unassign(self, assignment: ChatAssignment, tx: Transaction, _: Call) -> None:
        self._assignments.remove(tx, assignment)
        await self._bindings.free(tx, assignment.conversation)

    async def _give_to_openclaw(self, chat: ChatAssignment, tx: Transaction, call: Call) -> None:
        self._openclaws.put(tx, chat.but(by=call.person.id))

    async def _take_from_openclaw(self, chat: ChatAssignment, tx: Transaction, _: Call) -> None:
        self._openclaws.remove(tx, chat)

    async def _defer(self, function: Deferred, tx: Transaction, call: Call) -> None:
        """It can take long and may have to ask, so it gets a reply of its own."""
        id = derive_id(call.id, function.name, *function.arguments)
        entry = InboxEntry.calling(id, function, call.conversation, call.person.id)
        self._inbox.add(tx, entry.but(message=call.message.but(id=id, text="")))


def _unfinished(target: str) -> Drift:
    builder, _, repo = target.partition("/")
    again = f"!builder add {repo} {builder}" if repo else f"!builder start {builder.partition('-')[0]} {builder}"
    return Drift(f"{code(target)} is half-made. Unless it is being made now, use {code(again)}.")
