"""`patchbay schedule`."""

import time
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import click

from gateway.contracts.cli import PathType
from gateway.contracts.errors import Refused
from gateway.contracts.zones import read_zone
from gateway.schedules.phrases import read_when
from gateway.schedules.times import local_time, local_zone


@click.group()
def schedule() -> None:
    """Try out schedules."""


@schedule.command()
@click.argument("words", nargs=-1, required=True, metavar="CRON")
@click.option("--timezone", metavar="ZONE", help="Such as Pacific/Auckland. Default: the setting, else this machine's.")
@click.option("--after", metavar="ISO", help="Start after this time. With no offset, it is in the zone. Default: now.")
@click.option("--count", type=click.IntRange(1, 10_000), default=5, metavar="N", help="How many to print. Default: 5.")
@click.option("--config", type=PathType(dir_okay=False), help="The settings file.")
@click.pass_context
def preview(
    context: click.Context, words: tuple[str, ...], timezone: str | None, after: str | None, count: int, config: Path
) -> None:
    """Print when a schedule is due, one ISO time a line. CRON can also be a phrase, such as "weekdays 9:00"."""
    text = " ".join(words)
    zone = read_zone(timezone) if timezone else local_zone(context.obj(config).settings.timezone)
    moment = _read_moment(after, zone) if after else time.time()
    when, extra = read_when(text, moment, zone)
    if extra:
        raise Refused(f'"{extra[:40]}" is not part of a schedule. Leave it out, and put a cron line in quotes.')
    for _ in range(count):
        if (due := when.next_after(moment)) is None:
            break
        click.echo(local_time(due, when.zone).isoformat(timespec="seconds"))
        moment = due


def _read_moment(typed: str, zone: str) -> float:
    try:
        moment = datetime.fromisoformat(typed.strip().upper())
    except ValueError as error:
        raise click.BadParameter("write a time such as 2027-01-05T09:00", param_hint="--after") from error
    if not 1970 <= moment.year < 3000:
        raise click.BadParameter("use a year from 1970 to 2999", param_hint="--after")
    return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(zone)).timestamp()
