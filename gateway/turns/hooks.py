"""Where builders, assistants and budgets take part in a turn, so that the runner need not know them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from bindings.sessions import Session
from bindings.store import Transaction
from gateway.contracts.agent import Snapshot
from gateway.sessions.history import PastTurn
from gateway.sessions.turn import Turn
from gateway.spending.pricing import Cost


@dataclass
class Hooks:
    gates: list[Callable[[Transaction, Session, Turn], Awaitable[str]]] = field(default_factory=list)
    """Why a queued prompt must go on waiting, in Markdown, if it must."""
    before_turn: list[Callable[[Session, Turn], Awaitable[None]]] = field(default_factory=list)
    """Before a prompt is sent, and again if it is resent. Refused fails the turn, and Unavailable delays it."""
    before_send: list[Callable[[Session, Turn], Awaitable[None]]] = field(default_factory=list)
    """Just before the agent gets a prompt, when its session exists."""
    on_spending: list[Callable[[Transaction, Session, Turn, Cost], Awaitable[None]]] = field(default_factory=list)
    """With what the running turn has cost so far."""
    on_ending: list[Callable[[Session, Turn, Snapshot], Awaitable[Snapshot]]] = field(default_factory=list)
    """Each may correct what the agent reported, before that is shown and kept. One that fails is passed over."""
    after_turn: list[Callable[[Transaction, Session, Turn, PastTurn], Awaitable[None]]] = field(default_factory=list)
    """What they add is committed together with the ending. One that fails is passed over."""
    on_pull: list[Callable[[Transaction, str, str, str], Awaitable[None]]] = field(default_factory=list)
    """With the address, state and branch of a proposal that a service reports."""
