"""The device's folder: its keys, its spool, and what it knows of its account."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from adapters.whatsapp.identities import AllowedPeople
from adapters.whatsapp.linked.wire import Group, SpooledMessage
from bindings.records import Record, Value
from gateway.contracts.errors import Refused
from gateway.toolkit.files import write_private

KEYS = "keys.db"
R = TypeVar("R", bound=Record)


class InUse(Refused):
    """Another process has the keys. A second connection would throw the first one out."""


class Account(Record):
    phone: str
    lid: str
    device: int
    linked_at: float


class Groups(Record):
    groups: tuple[Group, ...]


class Timer(Value):
    seconds: int
    set_at: int = 0


class Timers(Record):
    chats: dict[str, Timer] = {}  # noqa: RUF012 - pydantic copies it


class DeviceFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.log = path, path / "device.log"
        self._account, self._groups, self._spool = path / "account.json", path / "groups.json", path / "spool"
        self._people, self._personal = path / "people.json", path / "personal"
        self._timers, self._last_spooled = path / "timers.json", 0

    def prepare(self) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            for folder in (self.path, self._spool):
                folder.mkdir(mode=0o700, exist_ok=True)
            (self.path / KEYS).touch(mode=0o600)
            (self.path / KEYS).chmod(0o600)  # it may have been copied here
        except OSError as error:
            raise Refused(f"Cannot use {self.path}: {error.strerror}. Set `whatsapp.device_dir` to another.") from error

    @contextmanager
    def lock(self, name: str = "lock") -> Iterator[int]:
        """Gives a descriptor. The lock lasts until every process that has it has closed it."""
        self.prepare()
        with (self.path / name).open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InUse("Another process is using the WhatsApp device.") from None
            yield lock.fileno()

    def last_words(self) -> str:
        with suppress(FileNotFoundError, IndexError):
            return self.log.read_text(errors="replace").strip().splitlines()[-1]
        return "it logged nothing"

    def account(self) -> Account | None:
        return _read(Account, self._account)

    def has_keys(self) -> bool:
        """`prepare` leaves an empty file in place of one that is gone."""
        return (keys := self.path / KEYS).exists() and keys.stat().st_size > 0

    def save_account(self, account: Account) -> None:
        write_private(self._account, account.to_json())
        self._note_if_personal()

    def forget_account(self) -> None:
        self._account.unlink(missing_ok=True)
        self._groups.unlink(missing_ok=True)

    def link_stamp(self) -> int:
        """Changes whenever the account is saved or forgotten."""
        with suppress(FileNotFoundError):
            return self._account.stat().st_mtime_ns
        return 0

    def groups(self) -> Groups | None:
        return _read(Groups, self._groups)

    def save_groups(self, groups: Groups) -> None:
        write_private(self._groups, groups.to_json())

    def timers(self) -> Timers:
        return _read(Timers, self._timers) or Timers()

    def save_timers(self, timers: Timers) -> None:
        write_private(self._timers, timers.to_json())

    def people(self) -> AllowedPeople:
        """Kept here for the child, which has no Redis."""
        return _read(AllowedPeople, self._people) or AllowedPeople()

    def save_people(self, people: AllowedPeople) -> None:
        if people != self.people():
            write_private(self._people, people.to_json())
        self._note_if_personal()

    def is_personal(self) -> bool:
        """Whether the number has ever been among the people. Their private chats stay so when their access ends."""
        account = self.account()
        return account is not None and self._personal.exists() and self._personal.read_text() == account.phone

    def _note_if_personal(self) -> None:
        if (account := self.account()) and self.people().pick(account.phone, account.lid) and not self.is_personal():
            write_private(self._personal, account.phone)

    def spool(self, spooled: SpooledMessage) -> None:
        self._last_spooled = max(self._last_spooled + 1, time.time_ns())
        self.respool(self._spool / f"{self._last_spooled:020}.json", spooled)

    def respool(self, path: Path, spooled: SpooledMessage) -> None:
        write_private(draft := path.with_suffix(".draft"), spooled.to_json())
        _flush(draft)
        draft.replace(path)
        _flush(self._spool)

    def spooled(self) -> Iterator[tuple[Path, SpooledMessage | None]]:
        """The oldest first. None stands for a file that is damaged, or that another gateway has just taken."""
        for path in sorted(self._spool.glob("*.json")):
            yield path, _read(SpooledMessage, path)


def spooled_at(path: Path) -> float:
    return int(path.stem) / 1e9


def _read(model: type[R], path: Path) -> R | None:
    with suppress(FileNotFoundError, ValueError):
        return model.from_json(path.read_text(encoding="utf-8"))
    return None


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
