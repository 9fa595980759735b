"""The schedules, and the one step that runs one: claiming its due time and putting its text in the inbox."""

import structlog

from bindings.ids import Conversation, derive_id
from bindings.records import Guarded, Text
from bindings.store import Store, Transaction
from gateway.contracts.channel import Inbound
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.schedules.times import When, show_time
from gateway.sessions.access import Access, require_role
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import turn_id
from gateway.state.inbox import Inbox, InboxEntry, RunAs
from gateway.state.wakeups import wake
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.commands import CommandRegistry, parse_command
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain

log = structlog.get_logger()

TOPIC = "schedules"
LATE_AFTER = 30


class Schedule(Guarded):
    id: str
    """A number, or its name in the settings."""
    when: When
    text: Text
    """A prompt or a command, run as if its author had written it in the conversation."""
    author: str
    """A person's id."""
    conversation: Conversation | None
    """None for wherever the author last wrote."""
    direct: bool
    after: float
    """Due times up to here are dealt with."""
    paused: bool = False
    from_settings: bool = False
    last_entry: str = ""
    skipped_at: float = 0


class ScheduleStore(Component):
    _store: Store
    _commands: CommandRegistry
    _whereabouts: Whereabouts
    _inbox: Inbox
    _access: Access
    _queue: TurnQueue

    async def all(self) -> list[Schedule]:
        schedules = map(Schedule.from_json, await self._store.redis.hvals("schedules"))
        return sorted(schedules, key=lambda schedule: (len(schedule.id), schedule.id))

    async def next_number(self) -> str:
        return str(await self._store.write("INCR", "schedule-numbers"))

    def put(self, tx: Transaction, schedule: Schedule) -> None:
        tx.expect("HGET", "schedules", schedule.id, equals=schedule.stored)
        tx.do("HSET", "schedules", schedule.id, schedule.to_json())
        wake(tx, TOPIC)

    def remove(self, tx: Transaction, schedule: Schedule) -> None:
        tx.expect("HGET", "schedules", schedule.id, equals=schedule.stored)
        tx.do("HDEL", "schedules", schedule.id)
        wake(tx, TOPIC)

    def check(self, text: str, author: Person) -> None:
        """What an assistant may not do, such as answering requests, nothing may do unattended either."""
        require_role(author, "member")
        if parsed := parse_command(text):
            resolved = self._commands.resolve(*parsed)
            if not resolved or not resolved[0].tool or resolved[0].name.startswith("schedule"):
                raise Refused(
                    f"{code('!' + parsed[0])} cannot be scheduled. Use a prompt or `!digest`."
                    + (" For a builder, use `!to BUILDER TEXT`." if author.role == "owner" else "")
                )
            require_role(author, resolved[0].role)

    async def claim(self, tx: Transaction, schedule: Schedule, now: float) -> bool:
        """Run it if it is due. However many times were missed, that is one run."""
        if schedule.paused or (due := schedule.when.last_due(schedule.after, now)) is None:
            return False
        late = f", late: due {show_time(due, schedule.when.zone)}" if now - due > LATE_AFTER else ""
        if await self.is_running(schedule):
            if not schedule.when.cron:  # it has no next time, so it waits
                return False
            log.warning("schedule skipped, as its last run has not ended", schedule=schedule.id)
            schedule = schedule.but(skipped_at=due)
        else:
            id = derive_id("schedule", schedule.id, schedule.text, due)
            schedule = await self.start(tx, schedule, id, f"Schedule {plain(schedule.id)}{late}")
        if schedule.when.cron:
            self.put(tx, schedule.but(after=due))
        else:
            self.remove(tx, schedule)
        return True

    async def start(self, tx: Transaction, schedule: Schedule, id: str, occasion: str) -> Schedule:
        if not (author := self._access.people.get(schedule.author)):
            log.warning("schedule not run, as its author has no access", schedule=schedule.id)
            return schedule
        place = schedule.conversation or await self._whereabouts.home_of(author)
        direct = schedule.direct if schedule.conversation else await self._whereabouts.is_alone_in(author, place)
        message = Inbound(id=id, conversation=place, sender="", text=schedule.text, direct=direct)
        self._inbox.add(tx, InboxEntry(id=id, message=message, run_as=RunAs(person=author.id, occasion=occasion)))
        return schedule.but(last_entry=f"{id} {place.key}", skipped_at=0)

    async def is_running(self, schedule: Schedule) -> bool:
        id, _, place = schedule.last_entry.partition(" ")
        # In this order, since it moves from the inbox to a session's queue.
        return bool(id) and (
            await self._inbox.holds(Conversation.from_key(place), id) or await self._queue.holds(turn_id(id))
        )
