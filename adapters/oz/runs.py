"""`!oz status`, `!oz cancel`, and Oz's section of a digest."""

import asyncio
import time

from adapters.oz import outcome, wire
from adapters.oz.agent import Oz
from adapters.oz.api import Api, moment
from adapters.oz.attempts import Attempt, AttemptStore
from adapters.oz.cloud import read_conversation
from adapters.oz.summaries import RunSummary
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.agent import Snapshot
from gateway.contracts.cards import Action, Card, File, Row
from gateway.contracts.commands import Call
from gateway.contracts.digest import DigestSection, Item
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.people import Person
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.operations import Change
from gateway.toolkit.splitting import cut
from gateway.toolkit.wording import dotted, money, unquote

MAX_LISTED = 10
"""Limit (oz): Local runs, and likewise cloud runs, that `!oz status` lists."""
MAX_IN_A_DIGEST = 50
REMIND_FOR = 7 * DAY
_RUN_HERE = Action(
    label="New local run…", command="oz run", asks="What should Oz do? It edits files and runs commands without asking."
)
_RUN_IN_CLOUD = Action(label="New cloud run…", command="oz cloud", asks="What should Oz do in the cloud?")


class RunCommands:
    def __init__(self, host: Host, api: Api, attempts: AttemptStore, agent: Oz) -> None:
        self._host, self._api, self._attempts, self._agent = host, api, attempts, agent

    async def status(self, call: Call) -> Card:
        if not call.text:
            return await self._overview(await self._attempts.recent())
        card = await self._detail(call.text)
        if len(card.text) <= (longest := self._host.settings.limits.answer_chars):
            return card
        return card.but(text=f"{cut(card.text, longest)[0]}\n\n_The whole is attached._", files=(_as_file(card),))

    async def report(self, call: Call) -> Card:
        return Card(files=(_as_file(await self._detail(call.text)),))

    async def cancel(self, call: Call) -> Card | Change:
        recent = await self._attempts.recent()
        running = [attempt.name for attempt in recent if attempt.is_running]
        if not call.text and len(running) != 1:
            raise Refused("Say which run: `!oz cancel ID`. List them with `!oz status`.")
        ours, run_id = _find(call.text or running[0], recent)
        work = self._agent.work_of(ours.session) if ours else None
        label = code(ours.name if ours else run_id)
        if ours and not run_id and not work:
            if ours.is_running:
                raise Refused(f"{label} is not running on this gateway. Use `!stop {ours.name}`.")
            return Card(text=f"{label} has ended already: {RunSummary.of_attempt(ours).state}. See `!oz status`.")
        if not work:
            run = await self._api.run(run_id)
            label = label if ours else f"**{plain(run.title, 60) or 'Untitled'}**"
            if not run.is_active:
                return Card(text=f"{label} has ended already: {outcome.in_words(run.state)}.")

        async def cancel() -> Card:
            if work:  # it keeps asking while Warp cannot cancel yet, and the turn tells how it ended
                work.stop()
                return Card(text=f"⏹ Cancelling {label}.")
            await self._api.cancel(run_id)
            return Card(text=f"⏹ Cancelled {label}.")

        return Change(f"Cancel the Oz run {label}?", cancel)

    async def digest(self, person: Person, since: float) -> DigestSection | None:
        """Cloud runs, wherever they were started. The digest has the local ones already, as turns."""
        if person.role != "owner" or not self._api.has_key:
            return None
        changed, unfinished, schedules = await asyncio.gather(
            self._api.runs(MAX_IN_A_DIGEST, updated_after=moment(since)),
            self._api.runs(
                MAX_IN_A_DIGEST, state=[*wire.ACTIVE, "BLOCKED"], updated_after=moment(time.time() - REMIND_FOR)
            ),
            self._api.schedules(),
        )
        recent = await self._attempts.recent()
        news = [run for run in changed if run.updated_at.timestamp() > since]
        items = [
            RunSummary.of_run(run, recent).item() for run in {run.run_id: run for run in [*news, *unfinished]}.values()
        ]
        items += [
            Item(
                text=f"Oz cannot start **{plain(each.name, 40)}**: {plain(each.last_spawn_error, 100)}",
                replies=(("show", "oz schedule list"), ("pause", f"oz schedule pause {each.id}")),
                standing=f"oz {each.id} {each.last_spawn_error}",
            )
            for each in schedules
            if each.enabled and each.last_spawn_error
        ]
        return DigestSection(title="Oz", items=tuple(items))

    async def _overview(self, recent: list[Attempt]) -> Card:
        local = [RunSummary.of_attempt(each).row() for each in recent if each.where == "local"]
        groups = {"On the gateway's machine": local}
        try:
            runs = await self._api.runs(MAX_LISTED) if self._api.has_key else []
            groups["In the cloud"] = [RunSummary.of_run(run, recent).row() for run in runs]
        except PatchbayError as error:
            groups["In the cloud"] = [Row(text=f"⚠️ {error}", state="warning")]
        rows = tuple(Row(text=f"**{title}**", rows=tuple(rows[:MAX_LISTED])) for title, rows in groups.items() if rows)
        starts = (_RUN_HERE, _RUN_IN_CLOUD) if self._api.has_key else (_RUN_HERE,)
        if not rows:
            text = "Oz has no runs yet. Start one with `!oz run PROMPT` or `!oz cloud PROMPT`."
            return Card(text=text, actions=starts)
        footer = "`!oz status ID` shows one · `!reply NAME TEXT` follows up · `!help oz`"
        return Card(rows=rows, footer=footer, actions=starts)

    async def _detail(self, typed: str) -> Card:
        recent = await self._attempts.recent()
        ours, run_id = _find(typed, recent)
        if ours and not run_id:
            return _card(RunSummary.of_attempt(ours), *_words_of(ours.ending))
        run = await self._api.run(run_id)
        entry = RunSummary.of_run(run, recent)
        if run.is_active:
            card = _card(entry, plain(run.status_message.message, 500) if run.status_message else "")
        else:
            messages, note = await read_conversation(self._api, run)
            ending = outcome.ending_of(run, outcome.answer_in(messages) or note, f"!{entry.reply}")
            card = _card(entry, *_words_of(ending))
        cost = money(run.dollars) if run.dollars else ""
        return card.but(footer=dotted(cost, outcome.link("Open in Warp", run.session_link)))


def _words_of(ending: Snapshot | None) -> tuple[str, ...]:
    return (ending.answer, ending.error, ending.after_stop) if ending else ()


def _card(entry: RunSummary, *blocks: str) -> Card:
    return Card(text=paragraphs(entry.line, *blocks), actions=entry.actions(follow_up=True))


def _as_file(card: Card) -> File:
    return File(name="run.md", mime="text/markdown", content=f"{card.text}\n\n{card.footer}".strip().encode())


def _find(typed: str, recent: list[Attempt]) -> tuple[Attempt | None, str]:
    """Our record of it, if any, and its id if it is in the cloud."""
    wanted = unquote(typed)
    for attempt in recent:
        if wanted.lower() in (attempt.name, attempt.name.removeprefix("oz-"), attempt.handle.lower()):
            return attempt, attempt.handle if attempt.where == "cloud" else ""
    if wanted.lower().startswith("oz-"):
        raise Refused(f"No recent run is called {code(wanted, 60)}. List them with `!oz status`.")
    return None, wanted
