"""Showing one turn in every conversation that follows its session."""

import time
from collections.abc import Callable, Iterable

from bindings.bindings import BindingStore, Level
from bindings.ids import Conversation, derive_id
from bindings.store import Transaction
from gateway.contracts.cards import Card
from gateway.contracts.errors import Unavailable
from gateway.contracts.events import Step
from gateway.contracts.settings import Settings
from gateway.sessions import cards, limit_cards
from gateway.sessions.drafts import with_draft
from gateway.sessions.history import History, PastTurn
from gateway.sessions.holds import Held
from gateway.sessions.links import timeline_link
from gateway.sessions.progress import Progress
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import Stop, Turn, Wait
from gateway.state.activity import note_progress
from gateway.state.outbox import Envelope, Outbox
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import dotted


class TurnDisplay(Component):
    _settings: Settings
    _mask: Masker
    _outbox: Outbox
    _bindings: BindingStore
    _queue: TurnQueue
    _history: History
    _name: str
    """The session's, if it has one."""

    def __post_init__(self) -> None:
        self.audience: dict[Conversation, Level] = {}
        self._recorded: dict[str, Step] = {}

    async def find_audience(self, turn: Turn) -> None:
        """Where the prompt came from, and every bound conversation."""
        bindings = [] if turn.unseen else await self._bindings.of_session(turn.session)
        self.audience = {binding.conversation: binding.level for binding in bindings}
        if turn.origin:
            # A thread stands in for its own channel, or the turn would show twice there.
            inherited = self.audience.pop(turn.origin.parent, "normal")
            self.audience.setdefault(turn.origin, inherited)

    def show_working(self, tx: Transaction, turn: Turn, progress: Progress, *, asking: bool) -> None:
        changed = [step for id, step in progress.steps.items() if self._recorded.get(id) is not step]
        self._recorded = dict(progress.steps)
        self._record(tx, turn, self._status(turn, progress, asking=asking, verbose=False), changed)
        for place, level in self.audience.items():
            if level != "quiet":
                card = self._status(turn, progress, asking=asking, verbose=level == "verbose")
                self._outbox.show(tx, turn.envelope("status", place), self._introduced(card, turn, place))
        if turn.wait and turn.wait.is_told:
            card = limit_cards.wait_card(turn, turn.wait, self._name, self._settings.timezone)
            self._tell(tx, turn, f"wait {turn.notice}", card.but(kept_current=True))

    def show_started(self, tx: Transaction, turn: Turn) -> None:
        """A quiet conversation has a status only if it was told why the turn could not start."""
        for place in (place for place, level in self.audience.items() if level == "quiet"):
            card = cards.working_card(turn, Progress(), seconds=0, asking=False, verbose=False)
            self._outbox.amend(tx, turn.envelope("status", place), self._introduced(card, turn, place))

    def show_fallback(self, tx: Transaction, turn: Turn, wait: Wait, model: str) -> None:
        self._tell(tx, turn, f"fallback {model}", limit_cards.fallback_card(wait, model, self._settings.timezone))

    def close_wait(self, tx: Transaction, turn: Turn, outcome: str) -> None:
        if turn.wait and turn.wait.is_told:
            card = limit_cards.waited_card(turn.wait, outcome)
            for place in {*turn.places, *self.audience}:
                self._outbox.amend(tx, _notice(turn, f"wait {turn.notice}", place), card)

    def show_unreachable(self, tx: Transaction, turn: Turn, cause: Unavailable) -> None:
        card = cards.unreachable_card(turn, str(cause))
        if turn.wait and turn.state == "queued":
            card = limit_cards.wait_card(turn, turn.wait, self._name, self._settings.timezone)
            card = card.but(kind="status", news=True)
        self._record(tx, turn, card)
        for place in self.audience:
            # Whatever holds a session shows itself, so only someone who wrote meanwhile needs another message.
            is_told = isinstance(cause, Held) and not (turn.cause and place == turn.origin)
            draw = self._outbox.amend if is_told else self._outbox.show
            draw(tx, turn.envelope("status", place), self._introduced(card, turn, place))

    async def show_ending(
        self,
        tx: Transaction,
        turn: Turn,
        past: PastTurn,
        progress: Progress,
        stop: Stop | None,
        *rewordings: Callable[[Card], Card],
    ) -> None:
        seconds, longest, ending = _elapsed(turn), self._settings.limits.answer_chars, past.ending
        card = cards.ending_card(
            turn,
            ending,
            past.shown,
            stop,
            seconds=seconds,
            longest=longest,
            name=self._name,
            estimated=past.estimated > 0,
        )
        self.close_wait(tx, turn, "The turn has ended.")
        for reword in rewordings:
            card = reword(card)
        never_ran = not turn.has_arrived and ending.kind != "answered" and not (past.answer or past.steps)
        if public_url := self._settings.http.public_url:
            card = card.but(
                footer=dotted(card.footer, f"[Timeline]({timeline_link(public_url, turn.session, turn.id)})")
            )
        for place, level in self.audience.items():
            # A quiet conversation had no status to say what this answers.
            shown = self._introduced(card, turn, place) if level == "quiet" and place != turn.origin else card
            if never_ran and place == turn.origin and not (stop and stop.withdrawn):
                shown = with_draft(shown, await self._queue.draft_of(turn))
            self._outbox.show(tx, turn.envelope("ending", place), shown)
        for place in {*turn.places, *self.audience}:
            verbose = self.audience.get(place) == "verbose"
            status = cards.final_status_card(ending, progress, seconds=seconds, verbose=verbose)
            self._outbox.amend(tx, turn.envelope("status", place), self._introduced(status, turn, place))

    def show_afterword(self, tx: Transaction, turn: Turn, card: Card | None) -> None:
        for place in self.audience:
            if card:
                self._outbox.show(tx, turn.envelope("afterword", place), card)

    def _status(self, turn: Turn, progress: Progress, *, asking: bool, verbose: bool) -> Card:
        if turn.wait and turn.wait.until:
            return cards.paused_card(turn, limit_cards.wait_line(turn.wait, self._settings.timezone))
        return cards.working_card(turn, progress, seconds=_elapsed(turn), asking=asking, verbose=verbose)

    def _tell(self, tx: Transaction, turn: Turn, what: str, card: Card) -> None:
        """At every level, in a message of its own, so that it notifies."""
        for place, level in self.audience.items():
            shown = self._introduced(card, turn, place) if level == "quiet" and place != turn.origin else card
            self._outbox.show(tx, _notice(turn, what, place), shown)

    def _record(self, tx: Transaction, turn: Turn, status: Card, changed: Iterable[Step] = ()) -> None:
        """For the session's timeline, which is no conversation."""
        if not turn.unseen:
            self._history.add_progress(tx, turn.id, self._mask(status), changed)
            note_progress(tx, turn.session, turn.id)

    def _introduced(self, card: Card, turn: Turn, place: Conversation) -> Card:
        if place == turn.origin and not turn.occasion:
            return card
        return cards.with_prompt(card, self._mask(turn))


def _notice(turn: Turn, what: str, place: Conversation) -> Envelope:
    """It has no cause, or a client would take it for the prompt's ending."""
    return Envelope(id=derive_id(turn.id, what, place.key), conversation=place, session=turn.session)


def _elapsed(turn: Turn) -> float:
    return time.time() - turn.started_at if turn.started_at else 0
