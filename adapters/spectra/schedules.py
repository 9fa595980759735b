"""Spectra's own schedules: listing, enabling, disabling and deleting them."""

import time
from functools import partial

from adapters.spectra import wire
from adapters.spectra.api import Api
from adapters.spectra.cards import ago, listing
from adapters.spectra.lookup import pick
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.operations import Change, one_step, was_shown
from gateway.toolkit.wording import dotted, duration

_GONE = Card(text="That schedule is gone already. See `!spectra schedules`.")


class ScheduleCommands:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def list(self, _: Call) -> Card:
        rows = [_row(schedule) for schedule in await self._api.all(wire.SCHEDULES)]
        hint = "Switch one with `!spectra schedule enable NAME` or `!spectra schedule disable NAME`"
        return listing(rows, "Spectra has no schedules.", hint)

    async def switch(self, enabled: bool, call: Call) -> Card | Change:
        if not (schedule := await self._named(call)):
            return _GONE
        verb, name = "Enable" if enabled else "Disable", _name(schedule)
        if schedule.enabled == enabled:
            return Card(text=f"The schedule {name} is {verb.lower()}d already.")
        step = partial(self._api.send, wire.SWITCH_SCHEDULE, schedule.name, body=wire.enabling(enabled))
        return one_step(f"{verb} the Spectra schedule {name}?", step, f"{verb}d the schedule {name}.")

    async def delete(self, call: Call) -> Card | Change:
        if not (schedule := await self._named(call)):
            return _GONE
        when = f" ({code(schedule.when)})" if schedule.when else ""
        question = f"Delete the Spectra schedule {_name(schedule)}{when}? That cannot be undone."
        step = partial(self._api.send, wire.DELETE_SCHEDULE, schedule.name)
        return one_step(question, step, f"Deleted the schedule {_name(schedule)}.", grave=True)

    async def _named(self, call: Call) -> wire.Schedule | None:
        """A button means its exact name, and never another that is spelled much like it."""
        schedules = {schedule.name.strip(): schedule for schedule in await self._api.all(wire.SCHEDULES)}
        if call.message.pressed:
            return schedules.get(call.text)
        try:
            return schedules[pick(call.text, list(schedules), "schedule")]
        except Refused:
            if was_shown(call):
                return None
            raise


def _name(schedule: wire.Schedule) -> str:
    return f"**{plain(schedule.name)}**"


def _row(schedule: wire.Schedule) -> Row:
    upcoming = f"next in {duration(schedule.next_at.timestamp() - time.time())}" if schedule.next_at else ""
    last = f"last ran {ago(schedule.last_at)}" if schedule.last_at else "never run"
    when, verb = code(schedule.when) if schedule.when else "", "Disable" if schedule.enabled else "Enable"
    return Row(
        text=dotted(_name(schedule), upcoming if schedule.enabled else "disabled", when, last),
        menu=(
            Action(label=verb, command=f"spectra schedule {verb.lower()} {schedule.name}"),
            Action(label="Delete…", command=f"spectra schedule delete {schedule.name}"),
        ),
    )
