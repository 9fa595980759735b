"""What waits for a person, and how much is working."""

from aiohttp import web

from gateway.contracts.api import OpenRequest, Overview, WholeRequest
from gateway.contracts.people import Person
from gateway.sessions.access import Access
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.cards import headline, quick_answers, request_card
from gateway.sessions.requests.listing import RequestList
from gateway.sessions.requests.store import RequestStore
from gateway.state.whereabouts import conversation_of
from gateway.toolkit.commands import CommandRegistry
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import plain
from gateway.toolkit.masking import Masker
from gateway.web.channel import EDITOR

MAX_WHOLE = 50
"""Limit (api): Open requests that `/requests` gives."""


class Overviews(Component):
    _mask: Masker
    _access: Access
    _queue: TurnQueue
    _requests: RequestStore
    _list: RequestList
    _commands: CommandRegistry

    async def of(self, person: Person) -> Overview:
        editor, waiting, requests = conversation_of(person, EDITOR), await self._requests.waiting(), []
        for request, session in await self._list.answerable_by(person, editor):
            ask = self._mask(request.remaining)
            who = f"“{plain(session.label, 40)}”" if session else self._service(request.source, person)
            title = ask.title.removesuffix(f" in {who}")
            line = headline(ask.but(title=f"{title}:" if ask.targets else title))
            requests.append(
                OpenRequest(
                    id=request.id,
                    cause=request.paused.message.id if request.paused else "",
                    text=f"{who} asks to {line}" if ask.kind == "permission" else f"{who}: {line}",
                    actions=quick_answers(self._mask, request),
                    quiet=not request.copies and not request.session,
                )
            )
        asking = {request.session for request in waiting}
        busy = [each for each in await self._queue.busy() if each.key not in asking and await self._queue.going(each)]
        working = [each for each in busy if await self._access.may_see(person, each, editor)]
        return Overview(person=person.name, role=person.role, working=len(working), requests=tuple(requests))

    async def whole_requests(self, _: web.Request, person: Person) -> list[WholeRequest]:
        answerable = await self._list.answerable_by(person, conversation_of(person, EDITOR))
        return [
            WholeRequest(
                id=request.id,
                session=request.session,
                title=session.label if session else "",
                at=request.at,
                card=self._mask(request_card(request.but(ask=self._mask(request.ask)))),
            )
            for request, session in answerable[:MAX_WHOLE]
        ]

    def _service(self, source: str, person: Person) -> str:
        """An adapter's name as its views spell it, such as `OxygenHub`."""
        titles = (command.view.partition(":")[0] for command in self._commands.open_to(person) if ":" in command.view)
        return next((title for title in titles if title.lower() == source), "Patchbay")
