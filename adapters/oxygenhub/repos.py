"""Making a repository, and having the hub's assistant write its first files."""

import asyncio
import re
from contextlib import suppress

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import hand_over, quoted
from adapters.oxygenhub.client import Repo
from adapters.oxygenhub.hubs import Hubs, choose, take_flag
from adapters.oxygenhub.settings import REPO_PATH
from gateway.contracts.cards import Action, Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.toolkit.backoff import Backoff
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.operations import Change
from gateway.toolkit.wording import first_argument, unquote

FOLLOW_STARTER_FOR = 360
"""Limit (oxygenhub, seconds): How long `!hub repo start` follows the hub's assistant."""


async def new(hubs: Hubs, call: Call) -> Change:
    flag, text = take_flag(call.text, "public", "private")
    typed, description = first_argument(text)
    candidates, path = hubs.split(typed.rstrip(":,"))
    if not re.fullmatch(REPO_PATH, path if "/" in path else f"me/{path}"):
        raise Refused("Give a name of letters, digits, dots and dashes: `!hub repo new [OWNER/]NAME [DESCRIPTION]`.")
    hub, (owner, _, name) = choose(call, candidates), path.rpartition("/")
    me = await hub.me()
    owners = [me] if owner.lower() in ("", me.lower()) else [me, *(org.login for org in await hub.all(wire.ORGS))]
    if not (found := next((each for each in owners if owner.lower() in ("", each.lower())), None)):
        raise Refused(f"You cannot create under {code(owner)}. Use {' or '.join(map(code, owners))}.")
    repo, visibility, description = hubs.repo(hub, f"{found}/{name}"), flag or "private", unquote(description)

    async def do() -> Card:
        await hub.send(wire.NEW_REPO, owner=found, name=name, description=description, visibility=visibility)
        card = _clone(repo, f"Created the {visibility} repository {repo.link}.")
        card = card.but(footer=f"To watch it, add {code(repo.path)} to `repos` in the settings")
        with suppress(PatchbayError):  # it exists now, whatever becomes of this offer
            if description and (await hub.get(wire.HAS_STARTER, owner=found)).available:
                return card.but(actions=(Action(label="Write first files", command=f"hub repo start {repo.key}"),))
        return card

    question = f"Create the **{visibility}** repository {code(repo.path)} on {hub.label}?"
    return Change(paragraphs(question, quoted(description)), do, grave=True)


async def start(hubs: Hubs, call: Call) -> Change:
    if not call.text:
        raise Refused("Name the new repository: `!hub repo start OWNER/NAME`.")
    repo = choose(call, hubs.scope(call.text))

    async def do() -> Card:
        await repo.send(wire.START)
        backoff, progress = Backoff(0.05, 5), wire.Progress(state="working")
        with suppress(TimeoutError, Unavailable):
            async with asyncio.timeout(FOLLOW_STARTER_FOR):
                while progress.state == "working":
                    await asyncio.sleep(backoff.next())
                    progress = await repo.get(wire.STARTER)
            if progress.state == "failed":
                cause = f"{repo.hub.label} wrote no files: {plain(progress.message, 1000)}"
                raise Refused(paragraphs(cause, f"Try again with {code(f'!hub repo start {repo.label}')}."))
            return _clone(repo, f"The first files of {repo.link} are committed.")
        return Card(text=f"The hub goes on writing the first files of {repo.link}. Look there later.")

    return Change(f"Have the hub's assistant write the first files of {repo.link}?", do)


def _clone(repo: Repo, news: str) -> Card:
    return hand_over(f"{news} To clone it, run:", ["oxy", "clone", repo.url])
