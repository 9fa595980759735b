"""The open requests that a person may answer, and each as a row of a list."""

import time

from bindings.ids import Conversation
from bindings.sessions import Session, SessionStore
from gateway.contracts.cards import Action, Row
from gateway.contracts.people import Person
from gateway.sessions.access import Access
from gateway.sessions.requests.cards import headline, quick_answers
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.store import RequestStore
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import dotted, duration


class RequestList(Component):
    _mask: Masker
    _sessions: SessionStore
    _access: Access
    _requests: RequestStore

    async def answerable_by(self, person: Person, conversation: Conversation) -> list[tuple[Request, Session | None]]:
        """The oldest first."""
        found = []
        for request in await self._requests.waiting():
            session = await self._sessions.get(request.session)
            is_theirs = person.is_at_least("member") and await self._access.may_see(person, session, conversation)
            if is_theirs or request.is_open_to(person):
                found.append((request, session))
        return found

    def row(self, request: Request, session: Session | None, *, may_answer: bool) -> Row:
        age = duration(time.time() - request.at)
        text = dotted(headline(self._mask(request.remaining)), plain(session.title, 40) if session else "", age)
        show = Action(label=f"Show {request.code}", command=f"inbox {request.id}")
        answers = quick_answers(self._mask, request) if may_answer else ()
        return Row(text=f"**{request.code}** {text}", actions=(show,), menu=answers, state="asking")
