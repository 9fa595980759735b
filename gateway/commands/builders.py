"""Commands about builders and the orchestrator."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from bindings.builders import Builder, BuilderStore
from bindings.ids import derive_id
from bindings.sessions import Session, SessionStore
from gateway.contracts.cards import Action, Card, Row, State
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused, Unavailable
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.checks.standing import Standing, Standings
from gateway.projects.cleanup import BuilderCleaner
from gateway.projects.evidence_rows import check_row, pull_rows
from gateway.projects.git import Git, RepoState
from gateway.projects.names import as_argument, matching, pick_repo, repo_name
from gateway.projects.orchestrator import NAME, Orchestrator
from gateway.projects.origins import leftovers, origin_notes
from gateway.projects.pulls.branches import Forges
from gateway.projects.pulls.records import Pull, Pulls, look_soon
from gateway.projects.pushing import Pusher
from gateway.projects.ready.setups import Setups
from gateway.projects.ready.worktrees import Worktrees
from gateway.projects.start import BuilderStarter
from gateway.sessions import agent_option
from gateway.sessions.agents import Agents
from gateway.sessions.notices import Notices
from gateway.sessions.prompts import Prompts
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.thread_context import ThreadContext
from gateway.state.tasks import together
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, fence, paragraphs
from gateway.toolkit.wording import arguments, count, dotted, first_argument, unquote


class BuilderCommands(Component):
    _agents: Agents
    _forges: Forges
    _sessions: SessionStore
    _builders: BuilderStore
    _queue: TurnQueue
    _requests: RequestStore
    _notices: Notices
    _prompts: Prompts
    _orchestrator: Orchestrator
    _git: Git
    _standings: Standings
    _pusher: Pusher
    _pulls: Pulls
    _builder_sessions: BuilderSessions
    _builder_starter: BuilderStarter
    _builder_cleaner: BuilderCleaner
    _worktrees: Worktrees
    _setups: Setups
    _thread: ThreadContext

    def commands(self) -> list[Command]:
        start, clean = self._builder_starter.start, self._builder_cleaner.clean
        tool, prompt = partial(Command, slow=True, tool=True), partial(Command, prompts=True, tool=True)
        return [
            tool(
                "builders", "List builders and the state of their repositories", self.show, "[WORDS]", view="Builders"
            ),
            tool(
                "builder start",
                "Make a builder and set it to work",
                start,
                f"ID [NAME] [+REPO …] [--idle] {agent_option.USAGE}",
            ),
            tool("builder add", "Give a builder another repository", self.add, "REPO [BUILDER]"),
            tool("builder sync", "Push a builder's branches", self.sync, "[BUILDER]"),
            tool("builder stop", "End a builder's session and keep its files", self.stop, "[BUILDER]"),
            tool("builder cleanup", "Remove a builder, if nothing would be lost", clean, "BUILDER"),
            prompt("to", "Prompt a builder from here", self.to, "BUILDER TEXT"),
            Command(
                "builder choices", "Those to whom a message can be handed", self.choices, role="member", hidden=True
            ),
            prompt(NAME, "Give work to the session at the workspace root", self.orchestrator, "TEXT"),
        ]

    async def show(self, call: Call) -> Card:
        everyone = await self._builders.all()
        builders, caveat, footer = matching(everyone, unquote(call.text)) if call.text else everyone, "", ""
        if everyone and not builders:
            see = f"There {'are' if everyone[1:] else 'is'} {count(len(everyone), 'builder')}: see `!builders`."
            return Card(text=f"No builder's name or project matches {code(unquote(call.text), 60)}. {see}")
        try:
            states, survey, checks = await together(
                self._git.states(each.name for each in builders),
                self._git.survey(),
                self._standings.of_builders(builders),
            )
            if others := set(survey.builders) - {builder.name for builder in everyone}:
                footer = f"{count(len(others), 'folder')} in `.builders/` can be adopted with `!reconcile`"
        except Unavailable as error:
            states, checks, caveat = [], {}, f"⚠️ {error} The repositories cannot be shown."
        if not builders:
            return Card(text=f"{caveat} No builders. Start one with `!builder start ID`.".strip(), footer=footer)
        pulls = await self._pulls.all()
        rows = await together(
            *(self._row(it, states, None if checks is None else checks.get(it.name, []), pulls) for it in builders)
        )
        return Card(text=caveat, rows=tuple(rows), footer=footer)

    async def add(self, call: Call) -> Card:
        if not (words := arguments(call.text)):
            raise Refused("Say which repository under `repos/`, and for whom: `!builder add REPO BUILDER`.")
        return await self.add_repository(call, words[0], " ".join(words[1:]))

    async def add_repository(self, call: Call, typed: str, whose: str) -> Card:
        builder = await self._builder_sessions.named(call, whose)
        async with self._orchestrator.one_at_a_time(builder.project):
            survey = await self._git.survey()
            repo = pick_repo(survey.sources, typed)
            if "." in survey.builders.get(builder.name, ["."]):
                raise Refused(f"{code(builder.name)} is not a folder of repositories. Start another builder instead.")
            warning, version = await leftovers(self._git, survey, builder.name)
            if repo in survey.builders[builder.name]:
                text = f"{code(builder.name)} has {code(repo)}. Tell it what to do there."
                is_agreed = bool(call.replies) or not call.by_agent
                return await self._furnish(call, builder, text) if is_agreed else Card(text=text)
            question = f"Add a worktree of {code(repo)} to {code(builder.name)}?{warning}"
            call.confirm(question, implied=not warning, version=version)
            await self._notices.show_progress(call, f"Adding {code(repo)} to {code(builder.name)}")
            prepared = await self._worktrees.prepare(call, [repo], survey.unfinished_in(builder.name))
            await self._git.add(builder.name, repo)
            origins, others = await self._git.origins(builder.name, builder.project)
            notes = origin_notes(builder.name, prepared, [each for each in origins if each.repo == repo], others)
            text = f"{code(builder.name)} now has {code(repo)}. Tell it what to do there.{notes}"
            return await self._furnish(call, builder, text)

    async def _furnish(self, call: Call, builder: Builder, text: str) -> Card:
        """Also where the worktree is there already, since an earlier attempt may have been cut off after making it."""
        done = await self._worktrees.furnish(builder.name)
        done.remember(call.tx)
        if done.checkouts and (session := await self._sessions.get(builder.session)):
            await self._setups.begin(call.tx, call.id, session, done.checkouts, [call.conversation])
        return Card(text=text + done.notes, actions=done.actions)

    async def sync(self, call: Call) -> Card:
        builder = await self._builder_sessions.named(call, call.text)
        question = version = ""
        if call.by_agent:  # one that was made by hand can be on a main branch
            states = await self._git.states([builder.name])
            branches = "".join(f"\n- {_branch_line(state)}, {count(state.ahead, 'commit')}" for state in states)
            question = f"Push the commits of {code(builder.name)}?{branches}"
            version = derive_id(*(state.commit for state in states))
        checks = await self._standings.for_a_gate(builder=builder.name)
        rewrites = await self._pusher.agree(call, builder.name, paragraphs(question, checks), version)
        await self._notices.show_progress(call, f"Pushing the branches of {code(builder.name)}")
        async with self._orchestrator.one_at_a_time(builder.project):
            rows = await self._pusher.push(builder.name, rewrites)
        if not rows:
            add = code(f"!builder add REPO {as_argument(builder.name)}")
            raise Refused(f"{code(builder.name)} has no repository. Give it one with {add}.")
        look_soon(call.tx, builder.name)
        checked = await self._standings.lines(builder=builder.name)
        return Card(text=f"{code(builder.name)}:", rows=(*rows.values(), *(Row(text=line) for line in checked)))

    async def stop(self, call: Call) -> Card:
        builder = await self._builder_sessions.named(call, call.text)
        question = f"Stop {code(builder.name)}, drop its waiting prompts and free its chat? Its files stay."
        call.confirm(question, implied=True)
        await self._builder_sessions.stop(call.tx, call, builder)
        remove = code(f"!builder cleanup {builder.name}")
        return Card(text=f"Stopped {code(builder.name)}. Its files are kept until {remove}.")

    async def to(self, call: Call) -> None:
        name, text = first_argument(call.text)
        if not (name and (text or self._thread.points_at_something(call.message))):
            raise Refused("Use `!to BUILDER TEXT`. See the builders with `!builders`.")
        if name.lower().rstrip(":,") == NAME:
            await self.orchestrator(replace(call, text=text))
            return
        builder = await self._builder_sessions.named(call, name)
        call.confirm(f"Send this to {code(builder.name)}?\n{fence(text)}", implied=True)
        await self._prompts.forward(call, text, to=await self._builder_sessions.session_of(builder))

    async def choices(self, call: Call) -> Card:
        """An action for each builder that the person may prompt."""
        builders = await self._builders.all() if call.person.role == "owner" else []
        names = [builder.name for builder in builders if not builder.stopped]
        return Card(actions=tuple(Action(label=name, command=f"to {as_argument(name)}") for name in names))

    async def orchestrator(self, call: Call) -> None:
        if not (call.text or self._thread.points_at_something(call.message)):
            raise Refused("Add what it should do: `!orchestrator clone ai-dev into repos`.")
        call.confirm(f"Send this to the orchestrator?\n{fence(call.text)}", implied=True)
        await self._prompts.forward(call, call.text, to=await self._orchestrator.session_to_prompt())

    async def _row(
        self, builder: Builder, repos: Iterable[RepoState], checks: Sequence[Standing] | None, pulls: Sequence[Pull]
    ) -> Row:
        session = await self._sessions.get(builder.session)
        state, activity = await self._activity(builder, session)
        agent = self._agents.label_of(session) if session else ""
        own = [self._repo_row(builder, repo, checks, pulls) for repo in repos if repo.builder == builder.name]
        return Row(
            text=dotted(f"{code(builder.name)} {activity}", agent),
            state=state,
            session=builder.session,
            more=f"files {builder.session}",
            menu=_menu(builder),
            rows=(*own, *pull_rows(pulls, builder.name)),
        )

    def _repo_row(
        self, builder: Builder, repo: RepoState, checks: Sequence[Standing] | None, pulls: Iterable[Pull]
    ) -> Row:
        """`checks` is None if they cannot be read."""
        row = Row(text=dotted(_repo_line(repo), "check unknown, as the files cannot be read" * (checks is None)))
        if standing := next((each for each in checks or () if each.tree.part == repo.repo), None):
            row = check_row(row.text, builder.name, builder.session, standing)
        proposed = (pull for pull in pulls if pull.builder == builder.name and pull.sight and pull.state == "open")
        if not (self._forges and repo.ahead) or any(pull.is_in(repo.repo) for pull in proposed):
            return row
        propose = Action(label="Push and open a pull request", command=f"pr open {as_argument(builder.name)}")
        return row.but(menu=(*row.menu, propose))

    async def _activity(self, builder: Builder, session: Session | None) -> tuple[State, str]:
        if builder.stopped or not session:
            return "", "stopped"
        if session.agent not in self._agents:
            return "failed", f"needs an agent: see {code(f'!status {as_argument(builder.name)}')}"
        if waiting := await self._requests.waiting(session.key):
            return "asking", f"waits for an answer: `!inbox {waiting[0].code}`"
        setup, turns = await self._setups.of(builder.name), await self._queue.turns(session)
        if setup and setup.left:
            return "working", "is being set up"
        if setup and turns and turns[0].state == "queued":
            return "failed", f"waits, as its setup did not finish: {code('!' + setup.command())}"
        if turns and all(turn.parked_by for turn in turns):
            return "idle", f"has prompts on hold: {code(f'!queue {as_argument(builder.name)}')}"
        return ("working", "working") if turns else ("idle", "idle")


def _menu(builder: Builder) -> tuple[Action, ...]:
    name = f'"{builder.name}"'
    return (
        Action(label="Prompt…", command=f"to {name}", asks=f"What should {builder.name} do?"),
        Action(label="Push its branches", command=f"builder sync {name}"),
        Action(label="Pull requests", command=f"pr {name}"),
        Action(label="Undo its last turn…", command=f"undo {name}"),
        Action(label="Stop", command=f"builder stop {name}", style="danger"),
        Action(label="Clean up", command=f"builder cleanup {name}"),
    )


def _branch_line(state: RepoState) -> str:
    return f"{repo_name(state.repo, state.builder)} on {code(state.branch) if state.branch else 'no branch'}"


def _repo_line(state: RepoState) -> str:
    if not state.readable:
        return f"⚠️ {repo_name(state.repo, state.builder)} cannot be read by git"
    return dotted(
        _branch_line(state),
        f"{state.uncommitted} uncommitted" if state.uncommitted else "clean",
        f"{state.ahead} ahead" if state.ahead else "",
        f"{state.behind} behind" if state.behind else "",
    )
