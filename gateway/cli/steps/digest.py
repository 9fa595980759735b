"""A first digest, as a schedule in the settings."""

import time

from gateway.cli.settings_file import Changes
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.contracts.zones import read_zone
from gateway.schedules.phrases import read_when
from gateway.schedules.times import When, local_zone, show_time
from gateway.toolkit import prompting

NAME = "digest"
USUAL = "weekdays 9:00"


def ask(config: Config) -> Changes:
    settings = config.settings
    prompting.say("A digest tells you what needs you and what has finished, in the chat where you last wrote.")
    name = _name_in(settings)
    current = settings.schedules[name].when if name in settings.schedules else ""
    if not current and not prompting.confirm("Get one regularly?", default=True):
        raise prompting.Skipped
    zone = prompting.ask("Your time zone", local_zone(settings.timezone), read_zone)
    question = "When? (such as daily 8am, or never)" if current else "When? (such as daily 8am)"
    changes = prompting.ask(question, current or USUAL, lambda typed: at(typed, settings, zone))
    return changes if zone == local_zone(settings.timezone) else {"timezone": zone, **changes}


def at(typed: str, settings: Settings, zone: str) -> Changes:
    if typed.lower() in ("never", "off", "n", "no", "none"):
        return {"schedules": {_name_in(settings): None}} if _name_in(settings) in settings.schedules else {}
    when = _repeating(typed, zone)
    if due := when.next_after(time.time()):
        prompting.tell("ok", f"A digest {when.describe()}, the first on {show_time(due, when.zone)}.")
    return {"schedules": {_name_in(settings): {"when": typed}}}


def _repeating(typed: str, zone: str) -> When:
    when, rest = read_when(typed, time.time(), zone)
    if rest or not when.cron:
        raise Refused(f"Give only a time that repeats, such as `{USUAL}` or `every monday at 7`.")
    return when


def _name_in(settings: Settings) -> str:
    """That of the first owner's digest, if the settings have one."""
    own = (name for name, it in settings.schedules.items() if it.run.lower().lstrip("!") == NAME and not it.person)
    return next(own, f"my_{NAME}" if NAME in settings.schedules else NAME)
