"""A session as a panel shows it: its turns, from wherever they came, and the conversation's other messages."""

import asyncio
import math
from collections.abc import AsyncIterator, Iterable

from bindings.ids import Conversation, derive_id
from bindings.sessions import Session, SessionStore
from gateway.contracts.agent import Prompt
from gateway.contracts.api import Entry, MessageEvent
from gateway.contracts.cards import Card, Document, Row
from gateway.contracts.errors import PatchbayError
from gateway.contracts.settings import Settings
from gateway.projects.checks import cards as check_cards
from gateway.projects.checks.results import Results
from gateway.projects.checks.standing import Standings
from gateway.sessions.agents import Agents
from gateway.sessions.cards import ending_card, starting_card, working_card
from gateway.sessions.history import History, PastTurn
from gateway.sessions.progress import Progress
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import Turn
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker

MAX_TURNS = 30
"""Limit (api): Turns in a transcript."""
WAIT_FOR_CHECKS = 5


class Transcripts(Component):
    _settings: Settings
    _mask: Masker
    _sessions: SessionStore
    _queue: TurnQueue
    _history: History
    _agents: Agents
    _standings: Standings
    _results: Results

    async def entries(
        self,
        conversation: Conversation,
        session: Session | None,
        since: float,
        recent: Iterable[tuple[float, MessageEvent]],
        live: Iterable[MessageEvent],
    ) -> tuple[Entry, ...]:
        """`since` is when the session took another's place in the conversation."""
        afresh = _fresh_start(session)
        # Words that were given back stay, since nothing else has them.
        recent = ((at, event) for at, event in recent if at >= max(since, afresh) or event.card.draft)
        # An event's id is that of its envelope, and then the name of the part.
        shown = {event.id.partition("-")[0]: (at, event) for at, event in recent if event.card != Card()}
        shown |= {event.id.partition("-")[0]: (math.inf, event) for event in live}
        unended = await self._queue.visible(session)
        ended = await self._history.turns(session.key, last=MAX_TURNS) if session else []
        ended = [past for past in ended if past.ended_at >= afresh]
        key = session.key if session else ""
        timed: list[tuple[float, Entry]] = []
        # A check's card goes only where the answer went.
        if session and ended and not unended and derive_id(ended[-1].id, "ending", conversation.key) not in shown:
            told = {action.command for _, event in shown.values() for action in event.card.actions}
            timed += [each async for each in self._red_checks(session, told)]

        for past in ended:
            shown.pop(derive_id(past.id, "status", conversation.key), None)
            _, seen = shown.pop(derive_id(past.id, "ending", conversation.key), (0, None))
            ending = seen.card if seen else past_ending(key, past, self._settings.limits.answer_chars)
            timed.append((past.started_at or past.ended_at, _prompt(past.id, past.author, past.prompt)))
            timed.append((past.ended_at, Entry(id=f"{past.id}-ending", card=ending, cause=seen.cause if seen else "")))
        for turn in unended:
            if all(turn.id != past.id for past in ended):
                words = self._mask(turn.prompt.text)
                timed.append((turn.started_at or math.inf, _prompt(turn.id, turn.author, words)))
                _, status = shown.pop(derive_id(turn.id, "status", conversation.key), (0, None))
                card = _without_quote(status.card) if status else _bare_status(turn)
                cause = turn.cause if turn.origin == conversation else ""
                timed.append((math.inf, Entry(id=f"{turn.id}-status", card=card, cause=cause)))
        others = {event.session for _, event in shown.values()} - {"", key}
        names = {each: other.name for each in others if (other := await self._sessions.get(each))}
        prompts = await self._prompts_of(names, conversation)
        for id, (at, event) in shown.items():
            if id in prompts and not event.card.live:
                timed.append((at, prompts[id]))
            else:
                timed.append((at, _message(id, event, names.get(event.session, ""))))
        return tuple(entry for _, entry in sorted(timed, key=lambda pair: pair[0]))

    async def _red_checks(self, session: Session, told: set[str]) -> AsyncIterator[tuple[float, Entry]]:
        """For the files as they are now. `told` has the commands of the buttons that are shown already."""
        try:
            async with asyncio.timeout(WAIT_FOR_CHECKS):
                checks = await self._standings.of_session(session) if self._agents.can_reach_files_of(session) else []
        except (PatchbayError, TimeoutError):
            return
        for check in checks:
            if check.state == "failed" and (result := check.result):
                card = check_cards.result_card(
                    session, check.tree, result, await self._results.output(check.tree, result)
                )
                if told.isdisjoint(action.command for action in card.actions):
                    yield result.at, Entry(id=f"{result.id}-check", card=self._mask(card))

    async def _prompts_of(self, others: Iterable[str], conversation: Conversation) -> dict[str, Entry]:
        """Of other sessions' ended turns, by the id of their status here, which says no more than their ending."""
        return {
            derive_id(past.id, "status", conversation.key): _prompt(past.id, past.author, past.prompt)
            for key in others
            for past in await self._history.turns(key, last=MAX_TURNS)
        }


def _fresh_start(session: Session | None) -> float:
    """When a builder was last sent `!new`, which leaves it its key and its history."""
    return float(session.fresh_from or session.context_of or 0) if session and session.kind == "builder" else 0


def _bare_status(turn: Turn) -> Card:
    """For a conversation that was sent none, as at the quiet level. It has the button that stops the turn."""
    if turn.state == "queued":
        return starting_card(turn)
    return working_card(turn, Progress(), seconds=0, asking=False, verbose=False)


def _message(id: str, event: MessageEvent, speaker: str) -> Entry:
    return Entry(id=id, card=event.card, cause=event.cause, speaker=speaker, reply_to=event.id if speaker else "")


def _prompt(id: str, author: str, text: str) -> Entry:
    return Entry(id=id, author=author, card=Card(kind="prompt", text=text))


def past_ending(session: str, past: PastTurn, longest: int) -> Card:
    """For a reader who did not see the turn."""
    turn = Turn(session="", prompt=Prompt(id=past.id, at=past.started_at), author=past.author)
    seconds = past.ended_at - (past.started_at or past.ended_at)
    is_bare_stop = past.ending.kind == "stopped" and not past.ending.detail  # who stopped it is not kept
    ending = past.ending.but(detail="Stopped.") if is_bare_stop else past.ending
    card = ending_card(turn, ending, past.shown, None, seconds=seconds, longest=longest, estimated=past.estimated > 0)
    files = (
        Row(text=code(path), document=Document(name=path, read=f"linked {session} {past.id} {number}"))
        for number, path in enumerate(past.files)
    )
    return card.but(actions=(), rows=tuple(files))


def _without_quote(status: Card) -> Card:
    return status.but(text=status.text.partition("\n\n")[2]) if status.text.startswith("> ") else status
