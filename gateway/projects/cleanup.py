"""`!builder cleanup`: only by a person, only when nothing would be lost, and only once the history is saved."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, tzinfo

from bindings.builders import Builder, BuilderStore
from bindings.ids import derive_id
from bindings.sessions import SessionStore
from bindings.store import DAY, Store
from gateway.contracts.agent import Said
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Gone, Refused
from gateway.contracts.settings import Settings
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.chats import Chats
from gateway.projects.checks.standing import Standings
from gateway.projects.files import Files
from gateway.projects.git import Git, Loss, Removal, kept_place
from gateway.projects.losses import list_losses, name_kept, name_rebuilt
from gateway.projects.names import as_argument, is_regular, project_file
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import Projects
from gateway.projects.ready.setups import Setups
from gateway.sessions.agents import Agents
from gateway.sessions.cards import step_line
from gateway.sessions.file_note import without_note
from gateway.sessions.history import History
from gateway.sessions.notices import Notices
from gateway.sessions.queue import TurnQueue
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.masking import Masker


class BuilderCleaner(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _agents: Agents
    _sessions: SessionStore
    _builders: BuilderStore
    _queue: TurnQueue
    _history: History
    _notices: Notices
    _orchestrator: Orchestrator
    _files: Files
    _git: Git
    _standings: Standings
    _projects: Projects
    _chats: Chats
    _builder_sessions: BuilderSessions
    _setups: Setups

    async def clean(self, call: Call) -> Card:
        key = f"cleaning:{call.id}"
        # Stored with the stop, so that a gateway which dies after that goes straight on with the same builder.
        begun = await self._store.get(Builder, key)
        builder = begun or await self._builder_sessions.named(call, call.text)
        async with self._orchestrator.one_at_a_time(builder.project):
            survey, loaded = await self._git.survey(), await self._projects.load()
            by_task = is_regular(builder) and survey.uses_tasks()
            path = project_file(loaded.list.get(builder.project), f"{builder.name}-history-{builder.session[:6]}.md")
            if not begun:
                foreseen = await self._check(builder, by_task=by_task)
                checks = await self._standings.for_a_gate(builder=builder.name)
                question = paragraphs(_proposal(builder, foreseen, path, by_task=by_task), checks)
                call.confirm(question, version=derive_id(foreseen.rebuilt))
                await self._notices.show_progress(call, f"Cleaning up {code(builder.name)}")
                history = _document(builder, await self._said(builder), self._settings.timezone)
                await self._files.write(path, self._mask("\n\n".join(history)))
                tx = call.tx.sibling()
                tx.put(key, builder, 30 * DAY)
                await self._builder_sessions.stop(tx, call, builder)
                await self._store.commit(tx)
            repos = survey.builders.get(builder.name, [])
            place = kept_place(builder.name, call.id)
            removal = await self._git.remove(builder.name, builder.project, repos, place, by_task=by_task)
            _refuse_if_any(builder, removal.losses)
        await self._chats.release(call, builder)
        self._builders.forget(call.tx, builder)
        if session := await self._sessions.get(builder.session):
            closed = f"{code(builder.name)} was cleaned up. An owner can see the others with `!builders`."
            self._sessions.update(call.tx, session, closed=closed)
        kept = name_kept(removal.kept) or "the files that git ignored"
        lines = [
            f"🧹 Removed {code(builder.name)}. Its history is in {code(path)}.",
            f"- Set aside in {code(place + '/')}: {kept}" if removal.place else "",
            f"- Deleted, as they can be rebuilt: {name_rebuilt(removal.rebuilt)}" if removal.rebuilt else "",
        ]
        return Card(text="\n".join(filter(None, lines)))

    async def _check(self, builder: Builder, *, by_task: bool) -> Removal:
        session = await self._sessions.get(builder.session)
        if session and session.agent not in self._agents and builder.stopped:  # its last turn can never end
            session = None
        stop, see = (code(f"!{command} {as_argument(builder.name)}") for command in ("builder stop", "queue"))
        if (session and await self._queue.going(session)) or await self._setups.running(builder.name):
            raise Refused(f"{code(builder.name)} is working. Wait for it, or use {stop} first.")
        if session and await self._queue.turns(session):
            raise Refused(f"{code(builder.name)} has prompts on hold. See them with {see}, or drop them with {stop}.")
        foreseen = await self._git.foresee_removal(builder.name, by_task=by_task)
        _refuse_if_any(builder, foreseen.losses)
        return foreseen

    async def _said(self, builder: Builder) -> list[Said]:
        """The agent's own record is whole. Ours stands in if that is gone, or it keeps none."""
        session = await self._sessions.get(builder.session)
        with suppress(Gone):
            if session and session.agent in self._agents and (ids := f"{session.earlier} {session.remote_id}".split()):
                agent = self._agents.of(session)
                if whole := [said for id in ids for said in await agent.transcript(session.but(remote_id=id))]:
                    return whole
        return [
            said
            for turn in await self._history.turns(builder.session)
            for said in (
                Said(by_agent=False, at=turn.started_at, text=turn.prompt),
                Said(by_agent=True, at=turn.ended_at, text=turn.answer, steps=turn.steps),
            )
        ]


def _proposal(builder: Builder, foreseen: Removal, history: str, *, by_task: bool) -> str:
    how = "The Taskfile's `builder:cleanup` does it" if by_task else "Its worktrees' branches stay"
    lines = [
        f"Delete {code(f'.builders/{builder.name}')} and end its session? Nothing there is uncommitted. {how}, "
        f"and its history is saved as {code(history)}.",
        f"- Set aside in `.builders/.kept/`: {name_kept(foreseen.kept)}" if foreseen.kept else "",
        f"- Deleted, as they can be rebuilt: {name_rebuilt(foreseen.rebuilt)}" if foreseen.rebuilt else "",
    ]
    return "\n".join(filter(None, lines))


def _document(builder: Builder, transcript: list[Said], zone: tzinfo | None) -> Iterator[str]:
    yield f"# History of {builder.name}"
    for said in transcript:
        if not said.by_agent and said.text:
            yield f"## {datetime.fromtimestamp(said.at, zone):%Y-%m-%d %H:%M}"
            yield "\n".join(f"> {line}" for line in (without_note(said.text) or "(a file)").splitlines())
        else:
            yield from filter(None, [said.text, "\n".join(map(step_line, said.steps))])
    yield ""


def _refuse_if_any(builder: Builder, losses: list[Loss]) -> None:
    if losses:
        raise Refused(
            f"{code(builder.name)} is kept, since this would be lost:\n{list_losses(losses)}\n\n"
            f"Have the builder commit, move or delete it, push with {code(f'!builder sync {builder.name}')}, "
            "then try again."
        )
