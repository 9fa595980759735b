"""Issues."""

import asyncio
import re
from functools import partial
from textwrap import dedent

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import capped, from_each, group, quoted, rows_card
from adapters.oxygenhub.client import ItemRef, Repo
from adapters.oxygenhub.hubs import Hubs, choose
from adapters.oxygenhub.settings import REPO_PATH
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.editing import read_selection
from gateway.toolkit.markdown import code, fence, paragraphs, plain
from gateway.toolkit.operations import Change, one_step
from gateway.toolkit.wording import dotted, unquote

LATEST_EVENTS = 10
_TODO = re.compile(r"\b(?:TODO|FIXME|XXX|HACK)\b(?:\([^()\n]*\))?[: -]*(\w.*?)(?:\*/|-->|$)", re.MULTILINE)


async def issues(hubs: Hubs, call: Call) -> Card:
    async def read(repo: Repo) -> list[tuple[bool, Row]]:
        found, me = await repo.all(wire.ISSUES, state="open"), await repo.hub.me()
        return [(me in each.assignees, _row(ItemRef(repo, each.number), each)) for each in found]

    found, troubles = await from_each(hubs.scope(call.text), read)
    rows = [
        *group("Assigned to me", [row for is_mine, row in found if is_mine]),
        *group("Others", [row for is_mine, row in found if not is_mine]),
    ]
    card = rows_card(rows, troubles, "No issues are open.", "Read one with `!hub issue N`")
    return card.but(actions=(Action(label="New issue…", command=f"hub issue new {call.text}".strip(), asks="Title"),))


async def issue(hubs: Hubs, call: Call) -> Card:
    ref, _ = hubs.ref(call)
    shown, events = await asyncio.gather(ref.issue(), ref.repo.all(wire.TIMELINE, ref.number))
    timeline = [
        Row(text=f"{plain(each.author)}: {plain(each.body, 400)}" if each.body else plain(f"{each.author} {each.kind}"))
        for each in events[-LATEST_EVENTS:]
    ]
    return Card(
        text=paragraphs(f"**{_name(ref, shown)}**\n\n{dotted(shown.state, _people(shown))}", quoted(shown.body, 1500)),
        rows=capped(timeline),
        actions=_actions(ref, shown),
        footer=f"The latest {LATEST_EVENTS} of {len(events)} events" if len(events) > LATEST_EVENTS else "",
    )


async def new(hubs: Hubs, call: Call) -> Change:
    typed, selection = read_selection(call.text)
    repos, rest = hubs.leading(typed)
    if len(hubs.repos) == 1 and not re.match(r"\S*[/:]", typed):  # in "calc crashes", `calc` is part of the title
        rest = typed
    title, _, body = rest.partition("\n")
    title, body = unquote(title), body.strip()
    if selection:
        todo = _TODO.search(selection.text)
        title = title or (todo[1].strip() if todo else selection.place)
        body = paragraphs(body, f"{code(selection.place)}:\n{fence(dedent(selection.text), selection.language)}")
    if not title:
        raise Refused("Add a title: `!hub issue new TITLE`. Further lines are its text.")
    repo = choose(call, repos)

    async def do() -> Card:
        made = await repo.get(wire.NEW_ISSUE, body={"title": title, "body": body})
        ref = ItemRef(repo, made.number)
        return Card(text=f"Opened {_name(ref, made)}", actions=(Action(label="Show", command=f"hub issue {ref.key}"),))

    may_mean_another_repo = rest == typed and bool(re.match(rf"{REPO_PATH}\s", typed))
    return Change(paragraphs(f"Open this issue in {repo.link}?", quoted(f"{title}\n{body}")), do, may_mean_another_repo)


async def comment(hubs: Hubs, call: Call) -> Change:
    ref, text = hubs.ref(call)
    if not text:
        raise Refused(f"Add your comment: {code(f'!hub issue comment {ref.label} your words')}.")
    name = _name(ref, await ref.issue())
    step = partial(ref.repo.send, wire.NEW_ISSUE_COMMENT, ref.number, body=text)
    return one_step(paragraphs(f"Comment on {name}?", quoted(text)), step, f"💬 Commented on {name}")


async def set_state(state: str, hubs: Hubs, call: Call) -> Card | Change:
    ref, words = hubs.ref(call)
    shown, (verb, done) = await ref.issue(), ("Close", "Closed") if state == "closed" else ("Reopen", "Reopened")
    if shown.state == state and not words:
        return Card(text=f"{ref.link('issue')} is {state} already.")

    async def do() -> Card:
        await ref.repo.send(wire.EDIT_ISSUE, ref.number, state=state)
        if words:
            await ref.repo.send(wire.NEW_ISSUE_COMMENT, ref.number, body=words)
        return Card(text=f"{done} {_name(ref, shown)}")

    return Change(paragraphs(f"{verb} {_name(ref, shown)}?", quoted(words)), do)


async def assign(hubs: Hubs, call: Call) -> Change:
    ref, text = hubs.ref(call)
    shown, me = await ref.issue(), await ref.repo.hub.me()
    named = [name for name in re.findall(r"\w[\w.-]*", text) if name.lower() not in ("to", "and")] or ["me"]
    logins = [me if name.lower() == "me" else name for name in named]
    is_nobody = text.lower() in ("nobody", "none")
    assignees = [] if is_nobody else list({name.lower(): name for name in (*logins, *shown.assignees)}.values())
    people = ", ".join(map(plain, assignees)) or "nobody"
    step = partial(ref.repo.send, wire.EDIT_ISSUE, ref.number, assignees=assignees)
    return one_step(f"Assign {_name(ref, shown)} to {people}?", step, f"Assigned to {people}: {_name(ref, shown)}")


def _name(ref: ItemRef, shown: wire.Issue) -> str:
    return f"{ref.link('issue')} {plain(shown.title, 100)}"


def _people(shown: wire.Issue) -> str:
    assignees = ", ".join(map(plain, shown.assignees))
    return dotted(f"by {plain(shown.author)}", assignees and f"for {assignees}")


def _row(ref: ItemRef, shown: wire.Issue) -> Row:
    show = Action(label=f"Show {ref.label}", command=f"hub issue {ref.key}")
    return Row(text=dotted(_name(ref, shown), _people(shown)), actions=(show,), menu=_actions(ref, shown))


def _actions(ref: ItemRef, shown: wire.Issue) -> tuple[Action, ...]:
    verb = "close" if shown.state == "open" else "reopen"
    return (
        Action(label="Comment…", command=f"hub issue comment {ref.key}", asks="Your comment"),
        Action(label="Assign to me", command=f"hub issue assign {ref.key}"),
        Action(label=verb.capitalize(), command=f"hub issue {verb} {ref.key}"),
    )
