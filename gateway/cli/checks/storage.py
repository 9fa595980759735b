"""Whether Redis can be used, and would keep everything through a crash."""

import asyncio
import shlex
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import AuthenticationError, RedisError, ResponseError

from bindings.store import FORMAT, Store
from gateway.contracts.checks import Finding
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.state.redis_server import REDIS, DidNotStart, PrivateRedis, connect
from gateway.toolkit.daemons import Daemon
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.programs import require

SUBJECT = "Redis"
OLDEST = 7
NEARLY_FULL = 0.9


@asynccontextmanager
async def reading(settings: Settings) -> AsyncIterator[Store]:
    """A private Redis that is not running is started on a copy of its files, so a gateway can start meanwhile."""
    async with AsyncExitStack() as stack:
        if settings.redis_url:
            redis = await stack.enter_async_context(connect(settings.redis_url.get_secret_value(), settings.redis_tls))
        elif Daemon(settings.state_dir / "redis", "redis").process():
            stack.push_async_callback((server := PrivateRedis(settings.state_dir)).leave)
            redis = await stack.enter_async_context(connect(server.url))
        else:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="patchbay-")))
            stack.push_async_callback((server := PrivateRedis(scratch)).stop)
            redis = await stack.enter_async_context(connect(server.url))
            await _start_on_a_copy(server, redis, settings.state_dir, scratch)
        try:
            yield Store(redis)
        except AuthenticationError:
            raise Refused("It refuses the password. Correct it in `redis_url`, percent-encoded.") from None
        except RedisError as error:
            advice = "Start it, or correct `redis_url`." if settings.redis_url else "Restart Patchbay."
            raise Refused(f"It cannot be used: {plain(str(error)).rstrip('.')}. {advice}") from None


async def _start_on_a_copy(server: PrivateRedis, redis: Redis, state_dir: Path, scratch: Path) -> None:
    data = state_dir / "redis" / "appendonlydir"
    with suppress(FileNotFoundError):
        await asyncio.to_thread(shutil.copytree, data, scratch / "redis" / data.name)
    try:
        await server.start(redis)
    except DidNotStart as error:
        advice = _how_to_mend(data) if data.is_dir() else f"Install version {OLDEST} or newer."
        raise Refused(f"{plain(error.cause, 400)} {advice}") from None


def _how_to_mend(data: Path) -> str:
    """With the tool's whole path, since a Redis that Patchbay installed is not on PATH."""
    server = require(REDIS)
    tool = server.with_name(server.name.replace("server", "check-aof"))
    line = shlex.join([str(tool), "--fix", str(data / "appendonly.aof.manifest")])
    return f"Restore a backup, or copy {code(str(data), 1000)} aside and cut off the damage with {code(line, 2000)}."


async def checks(store: Store, settings: Settings) -> AsyncIterator[Finding]:
    info, stored_format = await store.redis.info(), await store.redis.get("format")
    try:
        fsync = (await store.redis.config_get("appendfsync")).get("appendfsync")
    except ResponseError:  # hosted ones often have no CONFIG
        fsync = None
    problems = [*_unusable(info, stored_format), *_forgetful(info, fsync)]
    which = "The one at `redis_url`" if settings.redis_url else "Patchbay's own"
    good = f"{which}, version {info['redis_version']}, writes each change to disk before confirming it."
    for finding in problems or [Finding(SUBJECT, "ok", good)]:
        yield finding


def _unusable(info: dict[str, Any], stored_format: str | None) -> Iterator[Finding]:
    version, limit = str(info["redis_version"]), info.get("maxmemory")
    if int(version.partition(".")[0]) < OLDEST:
        yield Finding(SUBJECT, "fault", f"Version {version} is too old. Upgrade it to {OLDEST} or newer.")
    if info.get("cluster_enabled"):
        yield Finding(SUBJECT, "fault", "It is a cluster. Set `redis_url` to a single server.")
    if info.get("role") == "slave":
        yield Finding(SUBJECT, "fault", "It is a replica, which takes no writes. Set `redis_url` to its primary.")
    if stored_format and stored_format not in map(str, range(FORMAT + 1)):
        advice = "Upgrade Patchbay, or restore a backup from before that release ran."
        yield Finding(SUBJECT, "fault", f"Its data was written by a newer Patchbay. {advice}")
    if info.get("aof_last_write_status", "ok") != "ok":
        yield Finding(SUBJECT, "fault", "Its last write to disk failed. Free some room on that disk.")
    if limit and (used := info["used_memory"] / limit) > NEARLY_FULL:
        text = f"It has used {used:.0%} of its memory. Raise `maxmemory`, or shorten `[retention]`."
        yield Finding(SUBJECT, "fault" if used >= 1 else "warning", text)


def _forgetful(info: dict[str, Any], fsync: str | None) -> Iterator[Finding]:
    if not info.get("aof_enabled"):
        advice = "Set `appendonly yes` and `appendfsync always` in its configuration."
        yield Finding(SUBJECT, "fault", f"It keeps no log on disk, so a crash would lose messages. {advice}")
    elif not fsync:
        advice = "See that it has `appendfsync always`."
        yield Finding(SUBJECT, "warning", f"It does not say how often it writes to disk. {advice}")
    elif fsync != "always":
        advice = "Set `appendfsync always` in its configuration."
        yield Finding(SUBJECT, "warning", f"A power cut could lose the latest messages. {advice}")
    if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
        advice = "Set `maxmemory-policy noeviction` in its configuration."
        yield Finding(SUBJECT, "fault", f"When it is full, it drops keys, and so messages. {advice}")
