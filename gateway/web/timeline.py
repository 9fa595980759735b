"""All that a session did, for reading. Unlike opening it in an editor, this binds nothing."""

import re
from collections.abc import Iterator, Sequence

from aiohttp import web

from bindings.sessions import Session
from gateway.contracts.api import Timeline, TimelineTurn
from gateway.contracts.cards import Action
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.projects.checks import cards as check_cards
from gateway.projects.names import as_argument
from gateway.projects.undoing.undos import CODE_LENGTH
from gateway.sessions import cards
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.history import History, PastTurn
from gateway.sessions.progress import Progress
from gateway.sessions.queue import TurnQueue
from gateway.sessions.starter import OUTSIDE
from gateway.sessions.turn import Turn
from gateway.state.activity import steps_command
from gateway.state.whereabouts import conversation_of
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.web.channel import EDITOR
from gateway.web.transcript import past_ending

TURNS = 20


class Timelines(Component):
    _mask: Masker
    _agents: Agents
    _finder: SessionFinder
    _queue: TurnQueue
    _history: History

    async def read(self, request: web.Request, person: Person) -> Timeline:
        session = await self._session(person, request.match_info["session"])
        if not re.fullmatch(r"[1-9][0-9]{0,5}", last := request.query.get("last", str(TURNS))):
            raise Refused("Give `last` as a number of turns, such as 20.")
        # Read first, so that a turn which ends meanwhile is in one list at least.
        unended = await self._queue.visible(session)
        kept = await self._history.turns(session.key, last=int(last) + 1)
        turns = {turn.id: self._ended(session, turn) for turn in kept[-int(last) :]}
        if not session.closed and all(turn.parked_by for turn in unended):
            for id, action in _ways_on(person, session, kept):
                if ended := turns.get(id):
                    turns[id] = ended.but(card=ended.card.but(actions=(*ended.card.actions, action)))
        for ahead, turn in enumerate(unended):
            turns.setdefault(turn.id, await self._unended(session, turn, ahead))
        if not (may_act := person.is_at_least("member")):
            turns = {id: turn.but(card=turn.card.but(actions=())) for id, turn in turns.items()}
        codes, sees_pulls = session.kind != "assistant", session.kind == "builder" and person.role == "owner"
        prompt = Action(label="Prompt…", command=f"reply {session.key}", asks="What should it do next?")
        timeline = Timeline(
            title=session.label,
            folder=session.folder if codes else "",
            cost=await self._history.cost_of(session.key),
            changes=f"files {session.key}" if codes else "",
            checks=check_cards.shown(session) if codes and session.kind != "drafter" else "",
            pulls=f"pr {as_argument(session.name)}" if sees_pulls and not session.closed else "",
            agent=self._agents.label_of(session),
            actions=(prompt,) if may_act and codes and not session.closed else (),
            has_earlier=len(kept) > int(last),
            turns=tuple(turns.values()),
        )
        return self._mask(timeline)

    async def _session(self, person: Person, key: str) -> Session:
        if key.startswith(OUTSIDE):
            raise Refused("Patchbay does not follow that session yet. Find it with `!sessions`, and use `!attach`.")
        if not (session := await self._finder.visible(person, key, conversation_of(person, EDITOR))):
            raise Refused("You have no such session. If an owner shared it in a chat, use `!history` there.")
        return session

    def _ended(self, session: Session, past: PastTurn) -> TimelineTurn:
        return TimelineTurn(
            id=past.id,
            author=past.author,
            at=past.started_at or past.ended_at,
            prompt=past.prompt,
            step_count=len(past.steps),
            steps=steps_command(session.key, past.id),
            card=past_ending(session.key, past, longest=len(past.answer)),
        )

    async def _unended(self, session: Session, turn: Turn, ahead: int) -> TimelineTurn:
        status = cards.parked_card(turn, session.name) if turn.parked_by else await self._history.status_of(turn.id)
        if not status:
            working = cards.working_card(turn, Progress(), seconds=0, asking=False, verbose=False)
            queued = cards.queued_card(turn, ahead, "") if ahead else cards.starting_card(turn)
            status = queued if turn.state == "queued" else working
        return TimelineTurn(
            id=turn.id,
            author=turn.author,
            at=turn.started_at or turn.prompt.at,
            prompt=turn.prompt.text,
            step_count=len(await self._history.steps_so_far(turn.id)),
            steps=steps_command(turn.session, turn.id),
            card=status,
        )


def _ways_on(person: Person, session: Session, kept: Sequence[PastTurn]) -> Iterator[tuple[str, Action]]:
    """For a session at rest: a turn's id, and a button for it."""
    if kept and (last := kept[-1]).prompt and last.ending.kind in ("failed", "interrupted"):
        yield last.id, cards.continue_action(f"{session.key}.{last.id}")
    changing = [turn for turn in kept if turn.changes and session.kind != "assistant"]
    standing = [turn for turn in changing if not turn.undone][-1:]
    for turn in [*standing, *(turn for turn in changing if turn.undone)]:
        if person.role == "owner" or turn.author == person.name:
            label, verb = ("Put it back…", "redo") if turn.undone else ("Undo…", "undo")
            yield turn.id, Action(label=label, command=f"{verb} {session.key} turn {turn.id[:CODE_LENGTH]}")
