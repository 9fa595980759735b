"""`!builder start`: first every question, then the list, then the workspace, then the session."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from pydantic import Field

from bindings.builders import Builder, BuilderStore, ChatAssignment
from bindings.ids import derive_id
from bindings.projects import Project, forget_repos, set_repos
from bindings.records import Record, Text
from bindings.sessions import SessionStore
from bindings.store import DAY, Store, Transaction
from gateway.contracts.agent import Agent
from gateway.contracts.cards import Action, Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.contracts.requests import Option, Question
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.chats import Chats, describe
from gateway.projects.drafts.drafters import WaitingStart
from gateway.projects.drafts.integration_rules import IntegrationRules
from gateway.projects.files import Files
from gateway.projects.git import Git, Survey
from gateway.projects.names import as_argument, is_called, pick_repo, project_of, rules_file
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.origins import Prepared, leftovers, origin_notes
from gateway.projects.projects import LoadedList, Projects, label
from gateway.projects.ready.setups import Setups
from gateway.projects.ready.worktrees import Furnished, Worktrees
from gateway.projects.start_request import StartRequest, read_start_request
from gateway.sessions.agent_option import agent_called, take_agent
from gateway.sessions.agents import Agents
from gateway.sessions.notices import Notices
from gateway.sessions.prompts import Prompts
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import Cause
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import arguments

MAX_BUILDERS = 200
"""Limit (projects): Builders."""


class StartPlan(Record, validate_by_name=True, serialize_by_alias=True):
    """Stored before anything changes, so that a gateway which dies half-way does the same again."""

    project: Project
    name: str
    repos: tuple[str, ...]
    chosen_repos: tuple[str, ...]
    """To be written to the list."""
    is_new: bool
    by_task: bool
    rules: Text
    assignments: tuple[ChatAssignment, ...] = Field(alias="seats")
    idle: bool
    siblings: tuple[str, ...] = ()
    unfinished: str = ""
    agent: str = ""
    """The one that was asked for, if any."""


class BuilderStarter(Component):
    _store: Store
    _agents: Agents
    _outbox: Outbox
    _sessions: SessionStore
    _builders: BuilderStore
    _queue: TurnQueue
    _notices: Notices
    _prompts: Prompts
    _orchestrator: Orchestrator
    _files: Files
    _git: Git
    _projects: Projects
    _chats: Chats
    _builder_sessions: BuilderSessions
    _worktrees: Worktrees
    _setups: Setups
    _rules: IntegrationRules

    async def start(self, call: Call) -> Card | None:
        agent, text = take_agent(call.text, self._agents)
        chosen = agent.name if agent else ""
        is_begun = await self._store.redis.exists(f"plan:{call.id}", f"started:{call.id}")
        if known := await self._named_alone(text):
            if not known.project and not is_begun:
                return await self._resume(call, known, chosen)
            text = f"{known.project} {text}"
        return await self.start_as(call, lambda loaded: replace(read_start_request(text, loaded), agent=chosen))

    async def start_idle(self, call: Call, project: str) -> Card | None:
        return await self.start_as(call, lambda loaded: StartRequest(loaded.find(project), [], idle=True))

    async def start_as(self, call: Call, read: Callable[[LoadedList], StartRequest]) -> Card | None:
        if reply := await self._store.get(Card, f"started:{call.id}"):
            return reply
        plan = await self._store.get(StartPlan, key := f"plan:{call.id}")
        id = plan.project.id if plan else read(await self._projects.load()).project.id
        async with self._orchestrator.one_at_a_time(id):
            if not plan:
                if not isinstance(planned := await self._plan(call, read), StartPlan):
                    return planned  # the rules are drafted first, and their approval starts it
                plan, tx = planned, call.tx.sibling()
                tx.put(key, plan, 30 * DAY)
                await self._store.commit(tx)
            await self._notices.show_progress(call, f"Making builder {code(plan.name)}")
            try:
                prepared = await self._build(call, plan)
                origins, others = await self._git.origins(plan.name, id) if plan.is_new else ([], [])
                notes, has_work = origin_notes(plan.name, prepared, origins, others), any(it.ahead for it in origins)
                furnished = await self._worktrees.furnish(plan.name)
                async with self._orchestrator.one_at_a_time("chats"):
                    return await self._open(call, plan, notes, furnished, has_work=has_work)
            except Unavailable as error:
                again = code(f"!builder start {id} {as_argument(plan.name)}{_option(plan.agent)}")
                raise Refused(f"{error} When it is back, finish the start with {again}.") from error

    async def _named_alone(self, text: str) -> Builder | None:
        name = " ".join(word for word in arguments(text) if not word.startswith("-")).lower()
        return next((builder for builder in await self._builders.all() if builder.name.lower() == name), None)

    async def _resume(self, call: Call, builder: Builder, chosen: str) -> Card:
        """One that was made by hand and has no project. Nothing says what its work is, so it waits for a prompt."""
        name = builder.name
        if not builder.stopped:
            raise Refused(f"{code(name)} is running already. See it with `!builders`.{_how_to_change(chosen)}")
        if name not in (await self._git.survey()).builders:
            raise Refused(f"The folder of {code(name)} is gone. See `!reconcile`.")
        on = self._on(await self._builder_sessions.agent_for(None, name, chosen))
        call.confirm(f"Start builder {code(name)} again{on}, and leave it idle?", implied=True)
        await self._notices.show_progress(call, f"Starting builder {code(name)}")
        async with self._orchestrator.one_at_a_time("chats"):
            chat, tx = await self._chats.choose(call, None, name), call.tx.sibling()
            builder, _ = await self._builder_sessions.enlist(tx, call, name, None, chosen=chosen)
            if chat.conversation:
                await self._chats.bind(tx, chat.conversation, builder.session, chat.trigger, call.person.id)
            reply = self._reply(call, tx, f"🔨 Builder {code(name)} started again{on}. Talk to it {chat.words}.")
            await self._store.commit(tx)
            return reply

    async def _plan(self, call: Call, read: Callable[[LoadedList], StartRequest]) -> StartPlan | Card | None:
        loaded = await self._projects.reload()
        request = read(loaded)
        project, extra = request.project, request.repos
        if project.archived:
            raise Refused(f"{label(project)} is in the archive. Move it back to the list first.")
        survey = await self._git.survey()
        known = {builder.name for builder in await self._builders.all(project.id)}
        on_disk = [name for name in survey.builders if name in known or project_of(name, loaded.list) == project]
        name = await self._name(request, on_disk)
        is_new = name not in survey.builders
        agent = await self._builder_sessions.agent_for(project, "" if is_new else name, request.agent)
        if is_new and len(survey.builders) >= MAX_BUILDERS:
            raise Refused(f"The limit is {MAX_BUILDERS} builders. Remove one with `!builder cleanup NAME`.")
        if extra and not is_new:
            add = code(f"!builder add REPO {as_argument(name)}")
            raise Refused(f"{code(name)} exists already. Start it without repositories, then use {add}.")
        if not is_new and not survey.builders[name]:
            raise Refused(f"{code(f'.builders/{name}')} holds no git repository. Move it away, or give another name.")
        by_task = is_new and survey.uses_tasks()
        repos = _repos(call, project, extra, survey) if is_new else tuple(survey.builders[name])
        rules = await self._rules.agree(call, project, name, on_disk, request.rules) if is_new and on_disk else ""
        if rules is None:
            start = WaitingStart(name=name, repos=repos, idle=request.idle, agent=request.agent)
            return await self._rules.draft(call, project, start, on_disk)
        plan = StartPlan(
            project=project,
            name=name,
            repos=repos,
            chosen_repos=repos if is_new and not project.repos else (),
            is_new=is_new,
            by_task=by_task,
            rules=rules,
            assignments=tuple(await self._chats.not_in_force(self._chats.wanted_by(project))),
            idle=request.idle,
            siblings=tuple(other for other in on_disk if other != name),
            unfinished=survey.unfinished_in(name) if is_new else "",
            agent=request.agent,
        )
        warning, version = await leftovers(self._git, survey, name) if is_new else ("", "")
        # Beside another builder it needs a name, and the question about rules has shown that.
        if is_new and not on_disk and request.may_be_no_name:
            warning += f"\n\n{code(request.name)} becomes its name and its branch. If you meant something else, cancel."
            if not request.agent and (meant := agent_called(request.name, self._agents)):
                warning += f" For the agent of that name, use `--with {meant.name}`."
        is_usual = project.status in ("planned", "implementing") and not plan.assignments and not warning
        call.confirm(
            _proposal(plan, self._on(agent)) + warning, implied=is_usual, version=derive_id(version, plan.rules)
        )
        return plan

    async def _name(self, request: StartRequest, on_disk: list[str]) -> str:
        project, typed = request.project, request.name
        named = [name for name in on_disk if not typed or is_called(name, project, typed)]
        if len(named) > 1:
            raise Refused(f"{label(project)} has {', '.join(map(code, named))}. Add the name of one, or a new name.")
        if named and (builder := await self._builders.get(named[0])) and not builder.stopped:
            another = code(f"!builder start {project.id} NAME{_option(request.agent)}")
            advice = f"For another builder beside it, use {another}.{_how_to_change(request.agent)}"
            raise Refused(f"{code(builder.name)} is running already. {advice}")
        return named[0] if named else request.new_name()

    async def _build(self, call: Call, plan: StartPlan) -> Prepared:
        project, by, prepared = plan.project, call.person.name, Prepared()
        await self._projects.move(project, "implementing", by)
        try:
            if plan.chosen_repos:
                await self._projects.edit(lambda text: set_repos(text, project.id, plan.chosen_repos), by)
            if plan.is_new:
                prepared = await self._worktrees.prepare(call, plan.repos, plan.unfinished)
                await self._git.make(plan.name, project.id, plan.repos, by_task=plan.by_task)
        except Refused as error:
            by = f"{by}'s failed start"
            with suppress(PatchbayError):
                await self._projects.move(project.but(status="implementing"), project.status, by)
                if plan.chosen_repos:  # or the next start would fail on them too, without asking
                    await self._projects.edit(lambda text: forget_repos(text, project.id), by)
            raise Refused(f"No builder was made. {error}") from error
        if plan.rules:
            await self._files.write(rules_file(project), plan.rules)
        return prepared

    async def _open(self, call: Call, plan: StartPlan, notes: str, furnished: Furnished, *, has_work: bool) -> Card:
        project = plan.project
        tx = call.tx.sibling()
        for assignment in plan.assignments:
            await self._chats.assign(tx, assignment, call.person.id, starting=plan.name)
        await self._store.commit(tx)

        chat, tx = await self._chats.choose(call, project, plan.name), call.tx.sibling()
        builder, session = await self._builder_sessions.enlist(
            tx, call, plan.name, project, is_new=plan.is_new, chosen=plan.agent
        )
        place = chat.conversation or call.conversation
        on = self._on(self._agents.of(session))
        started = f"🔨 Builder {code(plan.name)} started{on} for {label(project)}{_with_repos(plan)}."
        if chat.conversation:
            await self._chats.bind(tx, place, builder.session, chat.trigger, call.person.id)
        if not place.thread and place != call.conversation.parent:
            self._outbox.show(tx, Envelope(id=derive_id(call.id, "hello"), conversation=place), Card(text=started))
        text = f"{started} Talk to it {chat.words}.{notes}{furnished.notes}"
        reply = self._reply(call, tx, text, *furnished.actions)
        furnished.remember(tx)
        places = [place, call.conversation]
        waits = await self._setups.begin(tx, call.id, session, furnished.checkouts, places, is_new=plan.is_new)
        if not plan.idle:
            cause = Cause(call.id, tx, place, call.occasion)
            prompt = _first_prompt(plan, has_work=has_work)
            await self._prompts.enqueue(session, prompt, call.person, cause, quietly=waits)
        if plan.rules:
            await self._tell_siblings(call, tx, plan)
        await self._store.commit(tx)
        return reply

    def _on(self, agent: Agent) -> str:
        return f" on {agent.label}" if self._agents.tell_apart(agent) else ""

    def _reply(self, call: Call, tx: Transaction, text: str, *actions: Action) -> Card:
        tx.put(f"started:{call.id}", reply := Card(text=text, actions=actions), 30 * DAY)
        self._notices.reply_early(tx, call, reply)
        return reply

    async def _tell_siblings(self, call: Call, tx: Transaction, plan: StartPlan) -> None:
        for sibling in await self._builders.all(plan.project.id):
            if sibling.name != plan.name and (session := await self._sessions.get(sibling.session)):
                self._sessions.update(tx, session, brief=await self._builder_sessions.brief(sibling.name, plan.project))
                if await self._queue.going(session) and not sibling.stopped:  # else its next prompt carries them
                    place = (await self._builder_sessions.places_of(sibling))[0]
                    cause = Cause(f"{call.id}{session.key}", tx, place, call.occasion)
                    text = f"{plan.name} now works on this project too. Keep to these rules:\n{plan.rules}"
                    await self._prompts.enqueue(session, text, call.person, cause, steers=True)


def _repos(call: Call, project: Project, extra: list[str], survey: Survey) -> tuple[str, ...]:
    if not survey.sources:
        raise Refused("The workspace has no git repository to build in. Clone one into `repos/`, then try again.")
    named = [*project.repos, *extra] or ([] if survey.sources[1:] else [*survey.sources])
    if not named:
        text = f"Which repositories does {project.id} {project.title} need?"
        options = tuple(Option(label=source) for source in survey.sources)
        for answer in call.ask(Question(text=text, options=options, multiple=True)):
            named += [answer] if answer in survey.sources else re.findall(r"[^\s,]+", answer)
    return tuple(dict.fromkeys(pick_repo(survey.sources, name) for name in named))


def _with_repos(plan: StartPlan) -> str:
    return "" if plan.repos == (".",) else f", with {', '.join(map(code, plan.repos))}"


def _option(agent: str) -> str:
    return f" --with {agent}" if agent else ""


def _how_to_change(agent: str) -> str:
    return f" To change its agent, send `!new --with {agent}` in its chat." if agent else ""


def _proposal(plan: StartPlan, on: str) -> str:
    project, ending = plan.project, ", and leave it idle?" if plan.idle else "? It begins work at once."
    sentences = [
        f"Start builder {code(plan.name)}{on} for {label(project)}{_with_repos(plan)}{ending}",
        "" if project.status == "implementing" else f"The project goes from {plain(project.status)} to implementing.",
        "The repositories are written to the list." if plan.chosen_repos else "",
        "The Taskfile's `builder:init` makes it." if plan.by_task else "",
        f"The rules are saved as {code(rules_file(project))}, for all its builders." if plan.rules else "",
        *(f"As the list says, it gets the {describe(assignment)}." for assignment in plan.assignments),
    ]
    return " ".join(filter(None, sentences))


def _first_prompt(plan: StartPlan, *, has_work: bool) -> str:
    id, documents = plan.project.id, " and ".join(kind for kind in ("spec", "plan") if kind in plan.project.files)
    if has_work or not plan.is_new:
        prompt = f"Check what has been done for project {id} already, then continue from there."
    elif documents:
        prompt = f"Read the {documents} of project {id}, then begin the work."
    else:
        prompt = f"Begin project {id}. It has no spec or plan, so say what you would do, and ask what is unclear."
    if plan.siblings:
        prompt += (
            f" You share it with {', '.join(plan.siblings)}. Do only the part that your name, {plan.name}, stands for."
            " If it is unclear which that is, ask first."
        )
    return prompt
