"""Pairing codes: short-lived, good for one use, and too slow to guess."""

from bindings.store import Store, Transaction
from gateway.state.tickets import Ticket, Tickets, new_ticket

HOUR = 3600
OWN_LIFE, INVITATION_LIFE = 10 * 60, 24 * HOUR
"""Limit (access, seconds): How long a code for pairing your own account lasts.
Limit (access, seconds): How long an invitation lasts."""
GUESSES_EACH, GUESSES_IN_ALL = 5, 200
"""Limit (access): Wrong codes from one sender, in the hour after the first.
Limit (access): Wrong codes from everyone. After that none works until the hour is over or a new one is made."""
_ALL_GUESSES = "pair-guesses"


class PairingCodes:
    def __init__(self, store: Store) -> None:
        self._redis, self._tickets = store.redis, Tickets(store)

    async def issue(self, tx: Transaction, person: str, life: int) -> str:
        """For a terminal to print. A message takes the mark of a ticket instead."""
        await self.offer(tx, ticket := new_ticket("pair", person, life))
        return self._tickets.secret_for(tx, ticket)

    async def offer(self, tx: Transaction, ticket: Ticket) -> None:
        """It replaces the one that the person had."""
        for other in await self._tickets.all():
            if (other.kind, other.person) == ("pair", ticket.person):
                self._tickets.void(tx, other)
        self._tickets.add(tx, ticket)
        tx.do("DEL", _ALL_GUESSES)  # or strangers could keep everyone from pairing

    async def spend(self, tx: Transaction, typed: str) -> str | None:
        """The id of the person whom the code was for."""
        ticket = await self._tickets.spend(tx, "pair", typed)
        return ticket.person if ticket else None

    async def may_guess(self, tx: Transaction, guesser: str) -> bool:
        theirs, everyones = await self._redis.mget(f"{_ALL_GUESSES}:{guesser}", _ALL_GUESSES)
        tx.expect("GET", f"{_ALL_GUESSES}:{guesser}", equals=theirs or "")  # each of their threads has its own lane
        return int(theirs or 0) < GUESSES_EACH and int(everyones or 0) < GUESSES_IN_ALL

    def count_wrong_guess(self, tx: Transaction, guesser: str) -> None:
        for key in (f"{_ALL_GUESSES}:{guesser}", _ALL_GUESSES):
            tx.do("SET", key, 0, "NX", "EX", HOUR)
            tx.do("INCR", key)
