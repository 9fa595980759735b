"""The commands that only read."""

from itertools import groupby
from typing import Literal

from adapters.spectra import cards, wire
from adapters.spectra.api import Api
from adapters.spectra.asks import InboxRequests, asks_in
from adapters.spectra.cards import ago, argument, listing
from adapters.spectra.following import FollowedChannels
from adapters.spectra.lookup import NameLookup, bare
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Action, Card, Row, State
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.paging import capped
from gateway.toolkit.wording import arguments, dotted, unquote

LATEST = 20
LONGEST_LOG = 200
"""Limit (spectra): The latest events, among which `!spectra log` looks."""
_TASK_STATES: dict[str, Literal["done", "failed", "idle"]] = {"done": "done", "failed": "failed", "cancelled": "idle"}


class ReadCommands:
    def __init__(
        self, api: Api, host: Host, lookup: NameLookup, asks: InboxRequests, following: FollowedChannels
    ) -> None:
        self._api, self._host, self._lookup, self._asks, self._following = api, host, lookup, asks, following

    async def status(self, _: Call) -> Card:
        summary = await self._api.read(wire.SUMMARY)
        search = Action(label="Search…", command="spectra search", asks="Search Spectra's history for")
        return Card(text=f"**Spectra**: {cards.summary_line(summary)}", actions=(search,))

    async def overview(self, call: Call) -> Card:
        """For chat, which does not have the other views beside it."""
        lists = tuple(Action(label=name, command=f"spectra {name.lower()}") for name in ("Inbox", "Agents", "Tasks"))
        return (await self.status(call)).but(actions=lists, footer="More with `!help spectra`")

    async def agents(self, _: Call) -> Card:
        rows = [_agent_row(agent) for agent in await self._api.all(wire.AGENTS)]
        return listing(rows, "Spectra has no agents. Add one with `patchbay setup spectra`.")

    async def inbox(self, _: Call) -> Card:
        inbox, rows = await self._api.read(wire.INBOX), []
        for key, ask in asks_in(inbox).items():
            row = await self._host.request_row(await self._asks.current_id(key))
            rows.append(row or Row(text=dotted(ask.title or plain(ask.questions[0].text, 120), "being passed on")))
        for mention in sorted(inbox.mentions, key=lambda mention: mention.at, reverse=True):
            row = cards.message_row(mention, code(cards.address(mention.channel)))
            mark = Action(label="Mark read", command=f"spectra ack {argument(mention.id)}")
            rows.append(row.but(menu=(cards.reply_action(mention.root), mark)))
        hints = (
            "Answer with `!inbox CODE`" if inbox.requests or inbox.permissions else "",
            "`!spectra reply ID TEXT`, or `!spectra ack` to mark all read" if inbox.mentions else "",
        )
        return listing(rows, "Nothing in Spectra waits for you.", dotted(*hints))

    async def channels(self, call: Call) -> Card:
        home, followed = await self._lookup.home_channel(call), await self._following.channels_of(call.conversation)
        channels = sorted(await self._api.all(wire.CHANNELS), key=lambda channel: channel.name != home)
        rows = [_channel_row(channel, channel.name in followed) for channel in channels]
        return listing(
            rows,
            "Spectra has no channels. An owner can start with `!spectra register`.",
            "Read one with `!spectra read CHANNEL`",
        )

    async def read(self, call: Call) -> Card:
        followed, channel = await self._following.channels_of(call.conversation), None
        if not call.text:
            channel = followed[0] if len(followed) == 1 else await self._lookup.home_channel(call)
        channel = channel or await self._lookup.channel(unquote(call.text))
        rows = [_root_row(root) for root in (await self._following.roots(channel))[-LATEST:]]
        return listing(
            rows, f"Nobody has written in {code(cards.address(channel))}.", "Read one with `!spectra thread ID`"
        )

    async def thread(self, call: Call) -> Card:
        return cards.fitted(await self.whole_thread(call.text), "thread.md")

    async def whole_thread(self, id: str) -> Card:
        thread = await self._lookup.thread(id)
        return Card(
            text="\n\n".join(cards.message_text(each, ago(each.at)) for each in (thread.root, *thread.replies)),
            footer=dotted(
                code(cards.address(thread.root.channel)), code(f"!{cards.reply_command(thread.root.id)} TEXT")
            ),
            actions=(cards.reply_action(thread.root.id),),
        )

    async def tasks(self, call: Call) -> Card:
        tasks = [t for t in await self._api.all(wire.TASKS) if _matches(call.text, t.state, t.project, t.assignee)]
        tasks.sort(key=lambda task: (bool(task.ending), task.state, -task.updated_at.timestamp()))
        has_questions = any(task.kind == wire.HUMAN and not task.ending for task in tasks)
        questions = (await self._api.read(wire.INBOX)).requests if has_questions else ()
        answers, rows = {each.id: await self._asks.answers_to(each) for each in questions[: cards.MAX_ROWS]}, []
        for state, group in groupby(tasks, key=lambda task: task.state):
            inner = [_task_row(task, answers.get(task.id, ())) for task in group]
            shown = capped(inner, 5 if state in wire.ENDINGS and not call.text else cards.MAX_ROWS)
            rows.append(Row(text=f"**{plain(state)}** ({len(inner)})", rows=shown))
        unmatched = "No task has that state, project or assignee. See them all with `!spectra tasks`."
        empty = unmatched if call.text else "Spectra has no tasks. Add one with `!spectra task new`."
        new = Action(label="New task…", command="spectra task new", asks="The task")
        return listing(rows, empty, "Read one with `!spectra task ID`").but(actions=(new,))

    async def task(self, call: Call) -> Card:
        return cards.fitted(await self.whole_task(call.text), "task.md")

    async def whole_task(self, id: str) -> Card:
        return cards.task_card(await self._lookup.task(id))

    async def decisions(self, call: Call) -> Card:
        decisions = [each for each in await self._api.all(wire.DECISIONS) if _matches(call.text, each.project)]
        decisions.sort(key=lambda each: (each.project, -each.at.timestamp()))
        rows = [
            Row(text=f"**{plain(project) or 'Overall'}**", rows=capped([*map(_decision_row, group)], LATEST))
            for project, group in groupby(decisions, key=lambda each: each.project)
        ]
        unmatched = f"No decision is for a project {code(call.text, 60)}. See them all with `!spectra decisions`."
        card = listing(rows, unmatched if call.text else "No decisions are recorded. Add one with `!spectra decide`.")
        new = Action(label="Record decision…", command="spectra decide", asks="What was decided?")
        return card.but(actions=(new,))

    async def search(self, call: Call) -> Card:
        if not (words := unquote(call.text)):
            raise Refused("Add what to look for: `!spectra search WORDS`.")
        rows = [_hit_row(hit) for hit in await self._api.all(wire.SEARCH, query=wire.searching(words))]
        return listing(rows, f"Spectra found nothing for {code(words, 60)}.", limit=LATEST)

    async def log(self, call: Call) -> Card:
        numbers = [word for word in call.text.split() if word.isdecimal() and len(word) < 10]
        words = " ".join(word for word in call.text.split() if word not in numbers)
        if not 1 <= (wanted := int(numbers[0]) if numbers else LATEST) <= LONGEST_LOG:
            raise Refused(f"The log shows 1 to {LONGEST_LOG} events. Choose a number in that range.")
        events = await self._api.all(wire.EVENTS, query=wire.latest(LONGEST_LOG))
        events = [e for e in events if _matches(words, e.kind, e.kind.partition(".")[0], e.actor, e.project)]
        rows = [_event_row(event) for event in sorted(events, key=lambda event: event.at, reverse=True)]
        whole = f"spectra log {LONGEST_LOG} {words}".strip()
        more = [Row(text=f"All {len(rows)}: {code(f'!{whole}')}", more=whole)] if len(rows) > wanted else []
        unmatched = f"None of the latest {LONGEST_LOG} events matches {code(words, 60)}. See them with `!spectra log`."
        return listing([*rows[:wanted], *more], unmatched if words else "Spectra's log is empty.", limit=LONGEST_LOG)


def _matches(typed: str, *values: str) -> bool:
    return {bare(word).lower() for word in arguments(typed)} <= {value.lower() for value in values}


def _agent_row(agent: wire.Agent) -> Row:
    name, verb = argument(f"@{agent.name}"), "Unpause" if agent.paused else "Pause"
    facts = (agent.kind, agent.project, "paused" if agent.paused else agent.presence, agent.status)
    last = f"last ran {code(agent.last_tool_call, 60)}" if agent.last_tool_call else ""
    return Row(
        text=dotted(f"**{plain(agent.name)}**", *(plain(fact, 80) for fact in facts), last),
        state="warning" if agent.paused else "working" if agent.presence == "working" else "idle",
        menu=(
            Action(label="Message…", command=f"spectra say {name}", asks="Your message"),
            Action(label="Delegate…", command=f"spectra task new {name}", asks="The task"),
            Action(label=verb, command=f"spectra {verb.lower()} {name}"),
        ),
    )


def _channel_row(channel: wire.Channel, is_followed: bool) -> Row:
    name, verb = cards.address(channel.name), "Unfollow" if is_followed else "Follow"
    return Row(
        text=dotted(code(name), f"{channel.unread} unread" if channel.unread else "", "followed here" * is_followed),
        more=f"spectra read {argument(name)}",
        menu=(
            Action(label="Say…", command=f"spectra say {argument(name)}", asks="Your message"),
            Action(label=verb, command=f"spectra {verb.lower()} {argument(name)}"),
        ),
    )


def _root_row(root: wire.Message) -> Row:
    replies = {0: "", 1: "1 reply"}.get(root.reply_count, f"{root.reply_count:,} replies")
    return cards.message_row(root, ago(root.at), replies)


def _task_row(task: wire.Task, answers: tuple[Action, ...]) -> Row:
    under_way: State = "idle" if task.state == wire.OPEN else "working"
    return Row(
        text=cards.task_line(task),
        state=_TASK_STATES.get(task.ending) or ("asking" if task.kind == wire.HUMAN else under_way),
        menu=answers or cards.task_actions(task),
        document=cards.document("task", task.id),
    )


def _decision_row(decision: wire.Decision) -> Row:
    return Row(text=dotted(plain(decision.title), plain(decision.body, 300), plain(decision.author), ago(decision.at)))


def _hit_row(hit: wire.SearchHit) -> Row:
    text = dotted(plain(hit.kind), plain(hit.author), plain(hit.text), code(hit.thread) if hit.thread else "")
    return Row(text=text, document=cards.document("thread", hit.thread) if hit.thread else None)


def _event_row(event: wire.Event) -> Row:
    payload = code(event.payload, 120) if event.payload else ""
    return Row(text=dotted(code(event.kind), plain(event.actor), plain(event.project), ago(event.at), payload))
