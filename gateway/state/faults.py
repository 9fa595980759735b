"""What an adapter or a feature raises outside its contract. Retrying that for ever would wedge a session."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from redis.exceptions import RedisError

from bindings.store import Conflict
from gateway.contracts.errors import Refused, Unavailable

log = structlog.get_logger()

MAX_FAULTS = 3
"""In a row, before the work is given up."""


class Fault(Refused):
    """Unlike other refusals, it does not say whether the call took effect."""


@contextmanager
def contained(label: str, *expected: type[Exception]) -> Iterator[None]:
    """Turns it into a Fault. Our own store's failures pass, since doing the step again cures them."""
    passing: tuple[type[Exception], ...] = (Refused, Unavailable, Conflict, RedisError, *expected)
    try:
        yield
    except passing:
        raise
    except (Exception, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise  # we are being cancelled, as against something that the adapter waited for
        log.error("unexpected failure", party=label, exc_info=error)
        raise Fault(
            f"Something unexpected went wrong with {label}; an owner can find it in Patchbay's log. "
            "Try again, or start afresh with `!new`."
        ) from error


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise Unavailable(f"Patchbay cannot use Redis ({error}). Try again shortly.") from error
    except Conflict as error:
        raise Unavailable("Someone else changed that at the same moment. Try again.") from error
