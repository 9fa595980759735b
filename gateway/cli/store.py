"""Reaching the stored state from a command, whether or not a gateway is running."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import TypeVar

from redis.asyncio import Redis
from redis.exceptions import RedisError

from bindings.store import Store, Transaction
from gateway.config.state_dir import InUse, claim
from gateway.contracts.errors import Unavailable
from gateway.contracts.settings import Settings
from gateway.state.audit import Audit
from gateway.state.redis_server import PrivateRedis, check_format, connect
from gateway.toolkit.masking import Masker

T = TypeVar("T")


def with_store(settings: Settings, work: Callable[[Store], Awaitable[T]]) -> T:
    try:
        return asyncio.run(_with_store(settings, work))
    except RedisError as error:
        raise Unavailable(f"Redis cannot be used ({error}). Check redis_url, or try again.") from error


def note(store: Store, settings: Settings, tx: Transaction, what: str) -> None:
    """In the audit log."""
    Audit(store, settings.retention, Masker()).note(tx, "the command line", what)


async def _with_store(settings: Settings, work: Callable[[Store], Awaitable[T]]) -> T:
    async with AsyncExitStack() as stack:
        store = Store(await _connect(settings, stack))
        await check_format(store)
        return await work(store)


async def _connect(settings: Settings, stack: AsyncExitStack) -> Redis:
    if settings.redis_url:
        return await stack.enter_async_context(connect(settings.redis_url.get_secret_value(), settings.redis_tls))
    is_ours = False
    with suppress(InUse):
        is_ours = bool(stack.enter_context(claim(settings.state_dir)))
    server = PrivateRedis(settings.state_dir)
    # One that a killed gateway left running stays, for the next gateway to adopt.
    stack.push_async_callback(server.stop if is_ours and not server.is_running() else server.leave)
    redis = await stack.enter_async_context(connect(server.url))
    if is_ours:
        await server.start(redis)
    return redis
