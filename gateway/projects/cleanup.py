"""`!builder cleanup`: only by a person, only when nothing would be lost, and only once the history is saved."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, tzinfo

from bindings.builders import Builder
from bindings.ids import derive_id
from bindings.store import DAY
from gateway.contracts.agent import Said
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Gone, Refused
from gateway.projects.builders import Workshop
from gateway.projects.git import Loss, Removal, kept_place
from gateway.projects.losses import list_losses, name_kept, name_rebuilt
from gateway.projects.names import as_argument, is_regular, project_file
from gateway.sessions.cards import step_line
from gateway.sessions.notices import show_progress
from gateway.toolkit.markdown import code


class Cleaner:
    def __init__(self, workshop: Workshop) -> None:
        self._shop, self._core = workshop, workshop.core

    async def clean(self, call: Call) -> Card:
        shop, core, key = self._shop, self._core, f"cleaning:{call.id}"
        # Stored with the stop, so that a gateway which dies after that goes straight on with the same builder.
        begun = await core.store.get(Builder, key)
        builder = begun or await shop.builder(call, call.text)
        async with shop.orchestrator.one_at_a_time(builder.project):
            survey, listing = await shop.git.survey(), await shop.projects.load()
            by_task = is_regular(builder) and survey.uses_tasks()
            path = project_file(listing.list.get(builder.project), f"{builder.name}-history-{builder.session[:6]}.md")
            if not begun:
                foreseen = await self._check(builder, by_task=by_task)
                call.confirm(_proposal(builder, foreseen, path, by_task=by_task), version=derive_id(foreseen.rebuilt))
                await show_progress(core, call, f"Cleaning up {code(builder.name)}")
                history = _document(builder, await self._said(builder), core.settings.timezone)
                await shop.files.write(path, core.mask("\n\n".join(history)))
                tx = call.tx.sibling()
                tx.put(key, builder, 30 * DAY)
                await shop.stop(tx, call, builder)
                await core.store.commit(tx)
            repos = survey.builders.get(builder.name, [])
            place = kept_place(builder.name, call.id)
            removal = await shop.git.remove(builder.name, builder.project, repos, place, by_task=by_task)
            _refuse_if_any(builder, removal.losses)
        core.builders.forget(call.tx, builder)
        if session := await core.sessions.get(builder.session):
            closed = f"{code(builder.name)} was cleaned up. An owner can see the others with `!builders`."
            core.sessions.update(call.tx, session, closed=closed)
        kept = name_kept(removal.kept) or "the files that git ignored"
        lines = [
            f"🧹 Removed {code(builder.name)}. Its history is in {code(path)}.",
            f"- Set aside in {code(place + '/')}: {kept}" if removal.place else "",
            f"- Deleted, as they can be rebuilt: {name_rebuilt(removal.rebuilt)}" if removal.rebuilt else "",
        ]
        return Card(text="\n".join(filter(None, lines)))

    async def _check(self, builder: Builder, *, by_task: bool) -> Removal:
        session = await self._core.sessions.get(builder.session)
        if session and await self._core.queue.turns(session):
            stop = code(f"!builder stop {as_argument(builder.name)}")
            raise Refused(f"{code(builder.name)} is working. Wait for it, or use {stop} first.")
        foreseen = await self._shop.git.foresee_removal(builder.name, by_task=by_task)
        _refuse_if_any(builder, foreseen.losses)
        return foreseen

    async def _said(self, builder: Builder) -> list[Said]:
        """The agent's own record is whole. Ours stands in if that is gone."""
        session = await self._core.sessions.get(builder.session)
        with suppress(Gone):
            if session and session.remote_id:
                return await self._core.agent_of(session).transcript(session)
        return [
            said
            for turn in await self._core.history.turns(builder.session)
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
            yield "\n".join(f"> {line}" for line in said.text.splitlines())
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
