"""The commands that act as Spectra's owner. Each only reads, and returns the change that it would make."""

import posixpath
from contextlib import suppress
from functools import partial

from adapters.spectra import cards, wire
from adapters.spectra.api import Api
from adapters.spectra.following import FollowedChannels
from adapters.spectra.lookup import NameLookup, bare, choose, pick
from adapters.spectra.news import Notifier
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError, Refused
from gateway.toolkit.editing import read_selection
from gateway.toolkit.markdown import code, fence, plain
from gateway.toolkit.operations import Change, one_step, was_shown
from gateway.toolkit.wording import count, first_argument, unquote

ANYONE = "Anyone"
_MOVED = {"accept": "Accepted", "complete": "Completed", "cancel": "Cancelled", "reassign": "Reassigned"}


class WriteCommands:
    def __init__(self, api: Api, host: Host, lookup: NameLookup, following: FollowedChannels, news: Notifier) -> None:
        self._api, self._host, self._lookup, self._following, self._news = api, host, lookup, following, news

    async def pause(self, call: Call) -> Card | Change:
        name = await self._lookup.agent(call.text)
        if any(agent.paused for agent in await self._api.all(wire.AGENTS) if agent.name == name):
            return Card(text=f"{code(name)} is paused already.")
        done = f"Paused {code(name)}. Undo it with {code(f'!spectra unpause {cards.argument(name)}')}."
        return self._sending(f"Pause {code(name)}?", done, wire.PAUSE, name, body=wire.pausing(True), grave=True)

    async def unpause(self, call: Call) -> Change:
        name = await self._lookup.agent(call.text)
        return self._sending(
            f"Unpause {code(name)}?", f"Unpaused {code(name)}.", wire.PAUSE, name, body=wire.pausing(False)
        )

    async def ack(self, call: Call) -> Card | Change:
        wanted, mentions = bare(call.text).lower(), (await self._api.read(wire.INBOX)).mentions
        ids = [each.id for each in mentions if wanted in ("", "all", each.id.lower(), each.root.lower())]
        if not ids:
            return Card(text="No such message is unread. See `!spectra inbox`.")
        some = count(len(ids), "message")
        return self._sending(
            f"Mark {some} read in Spectra?", f"Marked {some} read.", wire.ACK, body=wire.acknowledging(ids)
        )

    async def say(self, call: Call) -> Change:
        target, rest = first_argument(call.text)
        is_addressed = target.startswith(("#", wire.DIRECT)) and bool(bare(target))
        if not (text := rest if is_addressed else call.text):
            raise Refused("Add your message: `!spectra say [#CHANNEL|@AGENT] TEXT`.")
        channel = await (self._lookup.channel(target) if is_addressed else self._default_channel(call))
        return self._posting(call, channel, text, None)

    async def reply(self, call: Call) -> Change:
        id, text = first_argument(call.text)
        if not text:
            raise Refused("Name the thread and add your reply: `!spectra reply ID TEXT`.")
        root = (await self._lookup.thread(id)).root
        return self._posting(call, root.channel, text, root.id)

    async def follow(self, call: Call) -> Change:
        channel = None if call.text else await self._lookup.home_channel(call)
        channel = channel or await self._lookup.channel(unquote(call.text))
        name = code(cards.address(channel))
        done = Card(
            text=f"This chat now follows {name}. Reply to a message to answer it, or use `!spectra say TEXT`.",
            footer="End it with `!spectra unfollow`",
        )
        step = partial(self._following.start, call.conversation, channel, call.person)
        return one_step(f"Show all that is written in {name} to everyone in this chat?", step, done)

    async def unfollow(self, call: Call) -> Card | Change:
        if not (channels := await self._following.channels_of(call.conversation)):
            return Card(text="This chat follows no Spectra channel. Start with `!spectra follow CHANNEL`.")
        channels = [each for each in channels if bare(call.text).lower() in ("", bare(each).lower())]
        if not channels:
            raise Refused(f"This chat does not follow {code(call.text, 60)}. See `!spectra channels`.")
        names = ", ".join(code(cards.address(channel)) for channel in channels)
        step = partial(self._following.stop, call.conversation, channels)
        return one_step(f"Stop following {names} here?", step, f"This chat no longer follows {names}.")

    async def new_task(self, call: Call) -> Change:
        await self._api.connect(wire.NEW_TASK.needs)
        target, rest = first_argument(call.text)
        agents, is_assigned = await self._lookup.agents(), target.startswith("@")
        title, details = _titled(call, rest if is_assigned else call.text, "What is the task?")
        if not is_assigned:
            target = choose(call, "Who should do it?", [ANYONE, *agents]) if agents else ANYONE
        assignee = None if bare(target).lower() == ANYONE.lower() else pick(target, agents, "agent")
        project, whom = await self._project_name(call), code(assignee) if assignee else "anyone"

        async def create() -> Card:
            task = await self._api.read(wire.NEW_TASK, body=wire.new_task(title, details, assignee, project))
            return Card(text=f"Created {cards.task_line(task)}")

        return Change(f"Give {whom} this task{_within(project)}?\n{_exactly(title, details)}", create)

    async def move_task(self, transition: str, call: Call) -> Card | Change:
        id, words = first_argument(call.text)
        task = await self._lookup.task(id)
        # Completing or cancelling one would answer it, which no tool may do and which has a road of its own.
        if task.kind == wire.HUMAN or any(task.id == each.id for each in (await self._api.read(wire.INBOX)).requests):
            raise Refused(f"{code(task.id)} is a question for a person. They answer it from `!spectra inbox`.")
        if task.ending and was_shown(call) and not words:
            return Card(text=f"{code(task.id)} {plain(task.title, 100)} is {plain(task.state)} already.")
        if transition == "reassign":
            agents = await self._lookup.agents()
            words = words if len(words.split()) < 2 else words.removeprefix("to ").strip()
            words = pick(words or choose(call, "Who should do it?", agents), agents, "agent")
        elif transition == "accept" and words:
            raise Refused("Give only the task's id: `!spectra task accept ID`.")
        name = f"{code(task.id)} {plain(task.title, 100)}" + (f" to {code(words)}" if transition == "reassign" else "")

        async def move() -> Card:
            if transition == "complete":
                await self._news.keep_quiet_about(task)
            await self._api.send(wire.MOVE_TASK, task.id, transition, body=wire.moving(transition, words))
            return Card(text=f"{_MOVED[transition]} {name}")

        note = f"\n{fence(words)}" if words and transition != "reassign" else ""
        return Change(f"{transition.capitalize()} the task {name}?{note}", move, grave=transition == "cancel")

    async def decide(self, call: Call) -> Change:
        await self._api.connect(wire.DECIDE.needs)
        title, body = _titled(call, call.text, "What was decided?")
        project = await self._project_name(call)
        return self._sending(
            f"Record this decision{_within(project)}?\n{_exactly(title, body)}",
            f"Recorded{_within(project)}: {plain(title)}",
            wire.DECIDE,
            body=wire.new_decision(title, body, project),
        )

    async def register(self, call: Call) -> Card | Change:
        first, rest = first_argument(call.text)
        if first.startswith(("~", "./", "../")):
            raise Refused("Give the folder's whole path, starting with `/`, or leave it out for this chat's folder.")
        folder, description = (first, rest) if first.startswith("/") else (await self._host.folder(call), call.text)
        folder, description = posixpath.normpath(folder), unquote(description)
        for project in await self._api.all(wire.PROJECTS):
            if posixpath.normpath(project.path) == folder:
                return Card(text=f"{code(folder)} is the Spectra project **{plain(project.name)}** already.")
        name = posixpath.basename(folder)
        what = f"{code(folder, 1000)} as the Spectra project **{plain(name)}**"
        question = f"Register {what}?" + (f"\n{fence(description)}" if description else "")
        body = wire.new_project(name, folder, description)
        return self._sending(question, f"Registered {what}.", wire.REGISTER, body=body, grave=True)

    async def _default_channel(self, call: Call) -> str:
        if not read_selection(call.text)[1]:
            if len(followed := await self._following.channels_of(call.conversation)) == 1:
                return followed[0]
            if not followed and (home := await self._lookup.home_channel(call)):
                return home
        return await self._lookup.choose_channel(call)

    async def _project_name(self, call: Call) -> str | None:
        project = await self._lookup.project(call)
        return project.name if project else None

    def _posting(self, call: Call, channel: str, text: str, thread: str | None) -> Change:
        if call.message.attachments:
            raise Refused("Only text can go to Spectra, so nothing was sent. Send it again without the file.")
        # Spectra shows its owner as the author of all that we post.
        body = text if call.person.role == "owner" else f"From {call.person.name}:\n{text}"
        where = code(cards.address(channel)) + (f", thread {code(thread)}" if thread else "")

        async def post() -> Card:
            await self._following.post(call.conversation, channel, body, thread)
            with suppress(PatchbayError):  # it was posted, so this must not look like a failure
                mentions = (await self._api.read(wire.INBOX)).mentions if thread else ()
                if answered := [mention.id for mention in mentions if mention.root == thread]:
                    await self._api.send(wire.ACK, body=wire.acknowledging(answered))
            return Card(text=f"Sent to {where}.")

        return Change(f"Post this to {where} in your name?\n{fence(body)}", post)

    def _sending(
        self, what: str, done: str, route: wire.Route[wire.Shape], *parts: str, body: wire.Body, grave: bool = False
    ) -> Change:
        return one_step(what, partial(self._api.send, route, *parts, body=body), done, grave=grave)


def _titled(call: Call, text: str, question: str) -> tuple[str, str]:
    """The first line, and the rest. A selection is never the title."""
    if read_selection(text)[0]:
        title, _, rest = text.strip().partition("\n")
        return title.strip(), rest.strip()
    return choose(call, question), text.strip()


def _within(project: str | None) -> str:
    return f" in **{plain(project)}**" if project else ""


def _exactly(title: str, body: str) -> str:
    return fence(f"{title}\n\n{body}")
