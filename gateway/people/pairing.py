"""`!pair CODE` from an unknown sender: the one message of theirs that is acted on."""

from bindings.store import Store, Transaction
from gateway.contracts.cards import Card
from gateway.contracts.channel import Inbound
from gateway.contracts.people import Person
from gateway.people.codes import HOUR, PairingCodes
from gateway.sessions.access import Access
from gateway.state.audit import Audit
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import plain

MAX_IDENTITIES = 10
"""Limit (access): Chat accounts that one person has paired. One more unpairs the oldest."""
WRONG = "That code is wrong, used or out of date. Ask for a new one."


class Pairing(Component):
    _store: Store
    _audit: Audit
    _access: Access
    _codes: PairingCodes

    async def pair(self, tx: Transaction, message: Inbound, typed: str) -> tuple[Card | None, Person | None]:
        """The reply, if any, and who the sender now is."""
        codes, roster, channel = self._codes, self._access.roster, message.conversation.channel
        guesser = f"{channel}:{message.sender}"
        if not await codes.may_guess(tx, guesser):
            if await self._store.redis.exists(told := f"pair-told:{guesser}"):
                return None, None
            tx.expect("EXISTS", told, equals=0)
            tx.put(told, "1", HOUR)
            return Card(kind="error", text="There were too many wrong codes. Try again in an hour."), None

        id, before = await codes.spend(tx, typed), await roster.read()
        if not (person := before.people.get(id or "")):
            codes.count_wrong_guess(tx, guesser)
            return Card(kind="error", text=WRONG), None
        identity, after = (channel, message.sender), before
        for entry in before.entries.values():
            others = tuple(each for each in entry.identities if each != identity)  # a former guest's, who might return
            identities = (*others, identity)[-MAX_IDENTITIES:] if entry.id == person.id else others
            after = after.with_entry(entry.but(identities=identities))
        roster.save(tx, before, after)
        self._audit.note(tx, person.name, f"paired the {channel} id {message.sender}", message.conversation.key)
        step = "Send `!help` to see what you can do." if person.role == "viewer" else "Write a prompt, or send `!help`."
        return Card(text=f"Paired. {introduce(person)} {step}"), person


def introduce(person: Person) -> str:
    role = person.role_with_article
    return f"You are {role}." if person.name == person.role else f"You are **{plain(person.name)}**, {role}."
