"""What waits for a person, and how much is working."""

from bindings.sessions import Session
from gateway.app.core import Core
from gateway.contracts.api import OpenRequest, Overview, WholeRequest
from gateway.contracts.cards import Action
from gateway.contracts.people import Person
from gateway.sessions.requests.cards import headline, headline_is_whole, request_card
from gateway.sessions.requests.request import Request
from gateway.toolkit.markdown import plain
from gateway.web.channel import EDITOR, conversation_of

MAX_WHOLE = 50


async def overview(core: Core, person: Person) -> Overview:
    editor, waiting, requests = conversation_of(person, EDITOR), await core.desk.waiting(), []
    for request, session in await _answerable(core, person, waiting):
        ask = core.mask(request.ask)
        title = f"{ask.title}:" if ask.targets else ask.title
        line = headline(ask.but(title=title, questions=ask.questions[len(request.answers) :]))
        who = f"“{plain(session.name or session.title, 40)}”" if session else "Patchbay"
        requests.append(
            OpenRequest(
                id=request.id,
                cause=request.paused.message.id if request.paused else "",
                text=f"{who} asks to {line}" if ask.kind == "permission" else f"{who}: {line}",
                actions=quick_answers(core, request),
                quiet=not request.copies and not request.session,
            )
        )
    busy = {key for agent in core.agents for key in await core.queue.of_agent(agent).lanes()}
    working = [
        key
        for key in busy - {request.session for request in waiting}
        if await core.access.may_see(person, await core.sessions.get(key), editor)
    ]
    return Overview(person=person.name, role=person.role, working=len(working), requests=tuple(requests))


def quick_answers(core: Core, request: Request) -> tuple[Action, ...]:
    """The buttons beside a request's one line. Nothing is allowed from a line that does not show all of it."""
    ask = core.mask(request.ask)
    is_whole = not request.answers if ask.kind == "question" else headline_is_whole(ask)
    if is_whole:
        return request_card(request.but(ask=ask)).actions
    return (Action(label="Show in full", command=f"inbox {request.id}", style="primary"),)


async def whole_requests(core: Core, person: Person) -> list[WholeRequest]:
    return [
        WholeRequest(
            id=request.id,
            session=request.session,
            title=(session.name or session.title) if session else "",
            at=request.at,
            card=core.mask(request_card(request.but(ask=core.mask(request.ask)))),
        )
        for request, session in (await _answerable(core, person, await core.desk.waiting()))[:MAX_WHOLE]
    ]


async def _answerable(core: Core, person: Person, waiting: list[Request]) -> list[tuple[Request, Session | None]]:
    editor, found = conversation_of(person, EDITOR), []
    for request in waiting:
        session = await core.sessions.get(request.session)
        is_theirs = person.is_at_least("member") and await core.access.may_see(person, session, editor)
        if is_theirs or request.is_open_to(person):
            found.append((request, session))
    return found
