"""Commands about schedules."""

import time
from dataclasses import replace

from bindings.builders import BuilderStore
from bindings.ids import derive_id
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.projects.names import pick_builder
from gateway.projects.orchestrator import NAME as ORCHESTRATOR
from gateway.schedules.phrases import read_when
from gateway.schedules.store import Schedule, ScheduleStore
from gateway.schedules.times import local_zone, show_time
from gateway.sessions.access import Access
from gateway.sessions.finder import SessionFinder
from gateway.toolkit.commands import parse_command, refuse_words
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, fence, plain
from gateway.toolkit.wording import dotted, first_argument, first_word, unquote

MAX_EACH = 30
"""Limit (digests): Schedules of one person."""
_USAGE = "digest WHEN | WHEN PROMPT | WHEN !to BUILDER TEXT | WHEN !orchestrator TEXT"
_SUMMARY = 'Run a digest or a prompt at set times, such as weekdays 9:00, tomorrow 8am UK time, in 2h or "0 7 * * 1"'


class ScheduleCommands(Component):
    _settings: Settings
    _builders: BuilderStore
    _access: Access
    _finder: SessionFinder
    _schedules: ScheduleStore

    def commands(self) -> list[Command]:
        commands = [
            Command("schedule", _SUMMARY, self.create, _USAGE),
            Command("schedule list", "List the schedules", self.show, aliases=("schedules",), view="Schedules"),
            Command("schedule pause", "Pause a schedule", self.pause, "ID"),
            Command("schedule resume", "Resume a schedule, without catching up", self.resume, "ID"),
            Command("schedule run", "Run a schedule now", self.run, "ID"),
            Command("schedule delete", "Delete a schedule", self.delete, "ID", aliases=("schedule remove",)),
        ]
        return [replace(command, role="member", tool=True) for command in commands]

    async def create(self, call: Call) -> Card:
        if not call.text:
            return await self.show(call)
        word, rest = first_word(call.text)
        is_digest, now = word.lstrip("!") == "digest", time.time()
        # From when it was written, so that `in 2h` is the same time before and after a confirmation.
        when, text = read_when(rest if is_digest else call.text, call.message.at, local_zone(self._settings.timezone))
        if not is_digest and (parsed := parse_command(text)) and parsed[0] == "digest":
            is_digest, text = True, parsed[1]
        if is_digest and text:
            raise Refused(f"{code(text, 40)} is not part of a time. Try `!schedule digest weekdays 9:00`.")
        text = await self._addressed(call, "!digest" if is_digest or text.lower() == "digest" else text)
        self._schedules.check(text, call.person)
        await self._check_builder(text)
        if sum(each.author == call.person.id for each in await self._schedules.all()) >= MAX_EACH:
            raise Refused(f"The limit is {MAX_EACH} schedules a person. Remove one with `!schedule delete ID`.")
        call.confirm(f"Run this here {when.describe()}?\n{fence(text)}", implied=True)
        schedule = Schedule(
            id=await self._schedules.next_number(),
            when=when,
            text=text,
            author=call.person.id,
            conversation=call.conversation.parent if text == "!digest" else call.conversation,
            direct=call.message.direct,
            after=now if when.cron else 0,
        )
        self._schedules.put(call.tx, schedule)
        return Card(
            text=f"⏰ Schedule {schedule.id}: {_words(schedule)}." + (f" {_next(schedule)}." if when.cron else ""),
            footer=f"Undo with `!schedule delete {schedule.id}`",
        )

    async def show(self, call: Call) -> Card:
        refuse_words("schedule list", call.text)
        rows = []
        for schedule in await self._own(call):
            skipped = schedule.skipped_at and show_time(schedule.skipped_at, schedule.when.zone)
            notes = (
                _next(schedule) if schedule.author in self._access.people else "Its author has no access",
                f"skipped {skipped}, as the run before had not ended" if skipped else "",
                f"by {plain(self._access.name_of(schedule.author))}" if schedule.author != call.person.id else "",
            )
            text = dotted(f"**{plain(schedule.id)}** {_words(schedule)}", *notes)
            rows.append(Row(text=text, state="warning" if skipped else "idle", menu=_menu(schedule)))
        if not rows:
            return Card(text="There are no schedules. Try `!schedule digest weekdays 9:00`.")
        return Card(rows=tuple(rows), footer="Use `!schedule pause ID`, `resume`, `run` or `delete`")

    async def pause(self, call: Call) -> Card:
        schedule = await self._agreed(call, "Pause")
        self._schedules.put(call.tx, schedule.but(paused=True))
        return Card(text=f"Paused. Go on with {code(f'!schedule resume {schedule.id}')}.")

    async def resume(self, call: Call) -> Card:
        schedule = await self._agreed(call, "Resume")
        skips = schedule.paused and schedule.when.cron
        schedule = schedule.but(paused=False, after=time.time() if skips else schedule.after)
        self._schedules.put(call.tx, schedule)
        return Card(text=f"Resumed. {_next(schedule)}.")

    async def run(self, call: Call) -> Card:
        schedule = await self._agreed(call, "Run")
        if await self._schedules.is_running(schedule):
            raise Refused("Its last run has not ended. Wait for that, or use `!stop` where it runs.")
        if schedule.author not in self._access.people:
            raise Refused(f"Its author has no access. Remove it with {code(f'!schedule delete {schedule.id}')}.")
        started = await self._schedules.start(call.tx, schedule, derive_id(call.id, "run"), occasion="")
        self._schedules.put(call.tx, started)
        where = "" if schedule.conversation == call.conversation else ", in its own conversation"
        return Card(text=f"Running schedule {plain(schedule.id)}{where}.")

    async def delete(self, call: Call) -> Card:
        if (found := await self._find(call)).from_settings:
            pause = code(f"!schedule pause {found.id}")
            raise Refused(f"That one is in the settings. Remove it there, or use {pause}.")
        schedule = await self._agreed(call, "Delete")
        self._schedules.remove(call.tx, schedule)
        return Card(text=f"Deleted schedule {schedule.id}: {_words(schedule)}.")

    async def _addressed(self, call: Call, text: str) -> str:
        """A prompt that is scheduled in a builder's chat stays that builder's, whoever has the chat by then."""
        if not text:
            raise Refused("Add what should happen then, as in `!schedule tomorrow 8am run the tests`.")
        session = await self._finder.session(call)
        if session and not parse_command(text):
            await self._access.require(call.person, "member", session, call.conversation)
            if session.kind == "builder" and call.person.role == "owner":
                return f'!to "{session.name}" {text}'
        return text

    async def _check_builder(self, text: str) -> None:
        """A slip in the name would otherwise show only when the work was due."""
        name, rest = parse_command(text) or ("", "")
        if name == "to" and (builder := first_argument(rest)[0]).lower().rstrip(":,") != ORCHESTRATOR:
            pick_builder(await self._builders.all(), builder)

    async def _own(self, call: Call) -> list[Schedule]:
        is_owner = call.person.role == "owner"
        return [each for each in await self._schedules.all() if is_owner or each.author == call.person.id]

    async def _find(self, call: Call) -> Schedule:
        id = unquote(call.text).lstrip("#").lower().replace("-", "_")
        if not (schedule := next((each for each in await self._own(call) if each.id == id), None)):
            raise Refused("Add the number or name of one of your schedules. See them with `!schedule list`.")
        return schedule

    async def _agreed(self, call: Call, verb: str) -> Schedule:
        schedule = await self._find(call)
        call.confirm(f"{verb} schedule {plain(schedule.id)}: {_words(schedule)}?", implied=True)
        return schedule


def _menu(schedule: Schedule) -> tuple[Action, ...]:
    toggle = "resume" if schedule.paused else "pause"
    return (
        Action(label="Run now", command=f"schedule run {schedule.id}"),
        Action(label=toggle.capitalize(), command=f"schedule {toggle} {schedule.id}"),
        Action(label="Delete", command=f"schedule delete {schedule.id}", style="danger"),
    )


def _words(schedule: Schedule) -> str:
    return f"{'a digest' if schedule.text == '!digest' else code(schedule.text, 80)}, {schedule.when.describe()}"


def _next(schedule: Schedule) -> str:
    if schedule.paused:
        return "Paused"
    due = schedule.when.next_after(time.time())
    return f"Next: {show_time(due, schedule.when.zone) if due else 'now'}"
