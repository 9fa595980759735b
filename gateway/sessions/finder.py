"""Which session a message is for."""

from dataclasses import dataclass

from bindings.bindings import Binding, BindingStore
from bindings.ids import Conversation
from bindings.sessions import Session, SessionStore
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person, Role
from gateway.sessions.access import Access
from gateway.state.outbox import Envelope, Outbox
from gateway.state.tasks import together
from gateway.toolkit.components import Component

Bound = tuple[Binding, Session]


def unstored_binding(conversation: Conversation, session: Session) -> Binding:
    """For one message to a session that lives elsewhere."""
    return Binding(conversation=conversation, session=session.key, by_owner=False)


@dataclass(frozen=True)
class Addressee:
    binding: Binding | None
    """The one in force where the message was written."""
    quoted: Envelope | None
    """Our message that it replies to, or that began its thread."""
    speaker: Session | None
    """That message's session, if it has a name and so can be spoken to through it."""
    bound: Bound | None
    """The speaker, else the conversation's session."""
    posts_in_doubt: frozenset[str] = frozenset()
    """Ours that it may reply to, whose references are not stored yet."""


class SessionFinder(Component):
    _outbox: Outbox
    _sessions: SessionStore
    _bindings: BindingStore
    _access: Access

    async def addressee(self, message: Inbound) -> Addressee:
        place = message.conversation
        (binding, session), (quoted, in_doubt) = await together(
            self._bindings.find_with_session(place), self._outbox.look_up_quote(message)
        )
        is_for_speaker = message.reply_to or not (binding and binding.conversation == place)
        speaker = await self._sessions.get(quoted.session) if quoted and is_for_speaker else None
        speaker = speaker if speaker and speaker.name else None
        if speaker and not (binding and binding.session == speaker.key):
            return Addressee(binding, quoted, speaker, (unstored_binding(place, speaker), speaker))
        return Addressee(binding, quoted, speaker, (binding, session) if binding and session else None, in_doubt)

    async def if_a_drafter(self, key: str, otherwise: Addressee, place: Conversation) -> Addressee:
        """That session, as if it had been quoted."""
        is_guest = key and not (otherwise.binding and otherwise.binding.session == key)
        if is_guest and (session := await self._sessions.get(key)) and session.kind == "drafter" and not session.closed:
            return Addressee(otherwise.binding, None, session, (unstored_binding(place, session), session))
        return otherwise

    async def bound(self, call: Call) -> Bound | None:
        return (await self.addressee(call.message)).bound

    async def session(self, call: Call) -> Session | None:
        return found[1] if (found := await self.bound(call)) else None

    async def visible(self, person: Person, key: str, conversation: Conversation) -> Session | None:
        """The session of that key, if the person may see it there."""
        session = await self._sessions.get(key)
        return session if await self._access.may_see(person, session, conversation) else None

    async def by_key(self, call: Call, key: str, role: Role) -> Session | None:
        """As a button or a row names it. Raises Refused if there is one, and the person may not use it in that role."""
        if session := await self._sessions.get(key):
            await self._access.require(call.person, role, session, call.conversation)
        return session

    async def here(self, call: Call, role: Role) -> Bound:
        """Raises Refused unless there is one, and the person may use it in that role."""
        if not (found := await self.bound(call)):
            raise Refused("There is no session here yet. Send a prompt to start one.")
        await self._access.require(call.person, role, found[1], call.conversation)
        return found
