"""`!oz schedule`: runs that Warp starts by itself, whether or not a gateway is up."""

import re
from collections import Counter
from datetime import UTC, datetime
from functools import partial

from cronsim import CronSim, CronSimError

from adapters.oz import wire
from adapters.oz.api import Api
from adapters.oz.cloud import config_of
from adapters.oz.options import CLOUD, OptionResolver, pick, read_options, read_prompt
from adapters.oz.skills import with_path
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, fence, plain, shorten
from gateway.toolkit.operations import Change, one_step, was_shown
from gateway.toolkit.stray_times import find_stray_time
from gateway.toolkit.wording import dotted, first_argument, unquote

EXAMPLE = '`!oz schedule create nightly "0 3 * * *" update the dependencies`'
_NEW = Action(
    label="New schedule…",
    command="oz schedule create",
    asks='A name, a cron in UTC and a prompt, such as: nightly "0 3 * * *" update the dependencies',
)
_GONE = Card(text="That schedule is gone already. See `!oz schedule list`.")
_BARE_CRON = re.compile(r"((?:\S+\s+){4}\S+)(.*)", re.DOTALL)


class ScheduleCommands:
    def __init__(self, host: Host, api: Api, resolver: OptionResolver) -> None:
        self._zone, self._api, self._resolver = host.settings.timezone, api, resolver

    async def list(self, call: Call) -> Card:
        if call.text:
            raise Refused("Use `!oz schedule` with `create`, `list`, `pause`, `unpause` or `delete`.")
        if not (schedules := await self._api.schedules()):
            return Card(text=f"Oz has no schedules. Make one: {EXAMPLE}", actions=(_NEW,))
        uses = Counter(each.name.lower() for each in schedules)
        rows = tuple(_row(each, needs_id=uses[each.name.lower()] > 1) for each in schedules)
        return Card(rows=rows, actions=(_NEW,))

    async def create(self, call: Call) -> Change:
        early, rest = read_options(call.text, CLOUD)
        name, rest = first_argument(rest)
        cron, rest = _read_cron(rest)
        late, rest = read_options(rest, CLOUD)
        if not name or not (prompt := read_prompt(rest)):
            raise Refused(f"Give a name, a cron expression and a prompt: {EXAMPLE}")
        if stray := find_stray_time(rest):
            raise Refused(
                f"{code(stray.words, 60)} cannot be added: Oz takes only a cron expression, in UTC. "
                "Leave that out, or put it in quotes if it is for the agent."
            )
        when = self._next_time(cron)
        options, described = await self._resolver.cloud(early | late)
        config = config_of(options).but(skill_spec=with_path(options.skill) or None)
        schedule = wire.NewSchedule(name=name, cron_schedule=cron, prompt=prompt, enabled=True, agent_config=config)
        question = f"Schedule **{plain(name)}** at {code(cron)} UTC? Each run spends Warp credits without asking."
        step, done = partial(self._api.add_schedule, schedule), f"Scheduled **{plain(name)}**. It first runs on {when}."
        return one_step("\n\n".join([question, fence(prompt), described]), step, done, grave=True)

    async def pause(self, call: Call) -> Card | Change:
        if not (schedule := await self._named(call)):
            return _GONE
        name, step = _name(schedule), partial(self._api.switch_schedule, schedule.id, "pause")
        if not schedule.enabled:
            return Card(text=f"{name} is paused already.")
        return one_step(f"Pause the Oz schedule {name}?", step, f"Paused {name}.")

    async def unpause(self, call: Call) -> Card | Change:
        if not (schedule := await self._named(call)):
            return _GONE
        name, step = _name(schedule), partial(self._api.switch_schedule, schedule.id, "resume")
        if schedule.enabled:
            return Card(text=f"{name} is not paused.")
        question = f"Unpause the Oz schedule {name}? Each run spends Warp credits."
        return one_step(question, step, f"{name} runs again.", grave=True)

    async def delete(self, call: Call) -> Card | Change:
        if not (schedule := await self._named(call)):
            return _GONE
        name, step = _name(schedule), partial(self._api.delete_schedule, schedule.id)
        return one_step(f"Delete the Oz schedule {name}? That cannot be undone.", step, f"Deleted {name}.", grave=True)

    async def _named(self, call: Call) -> wire.Schedule | None:
        schedules = await self._api.schedules()
        if was_shown(call) and not any(unquote(call.text).lower() in (s.id.lower(), s.name.lower()) for s in schedules):
            return None
        return pick(call.text, schedules, lambda s: (s.id, s.name), "schedule", "schedule list")

    def _next_time(self, cron: str) -> str:
        try:
            if len(cron.split()) != 5:
                raise CronSimError("It needs five fields")
            when = next(CronSim(cron, datetime.now(UTC)))
        except (CronSimError, StopIteration) as error:
            cause = plain(str(error)) or "It never comes"
            raise Refused(f"{code(cron, 60)} is no cron expression. {cause}. For example: {EXAMPLE}") from None
        return f"{when.astimezone(self._zone):%a %d %b at %H:%M %Z}"


def _read_cron(text: str) -> tuple[str, str]:
    """In quotes, or as five bare fields."""
    first, rest = first_argument(text)
    if text.split()[:1] == [first] and (bare := _BARE_CRON.match(text)):
        first, rest = bare[1], bare[2]
    return " ".join(first.split()), rest


def _name(schedule: wire.Schedule) -> str:
    return f"**{plain(schedule.name)}**"


def _row(schedule: wire.Schedule, *, needs_id: bool) -> Row:
    switch, label = "pause" if schedule.enabled else "unpause", shorten(schedule.name, 20)
    trouble = [Row(text=f"⚠️ {plain(schedule.last_spawn_error, 300)}")] if schedule.last_spawn_error else []
    return Row(
        text=dotted(
            f"**{plain(schedule.name, 60)}**",
            "" if schedule.enabled else "paused",
            f"{code(schedule.cron_schedule)} UTC",
            code(schedule.id) if needs_id else "",
        ),
        rows=(Row(text=plain(schedule.prompt, 100) or "Runs a skill"), *trouble),
        state="warning" if trouble else "" if schedule.enabled else "idle",
        actions=(
            Action(label=f"{switch.capitalize()} {label}", command=f"oz schedule {switch} {schedule.id}"),
            Action(label=f"Delete {label}…", command=f"oz schedule delete {schedule.id}"),
        ),
    )
