"""The connection to Redis, and the private server that we run when none is configured."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import structlog
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as RedisUnusable
from redis.exceptions import RedisError, ResponseError
from redis.exceptions import TimeoutError as RedisTimeout

from bindings.store import NEWER_FORMAT, Store, Transaction
from gateway.contracts.errors import Refused
from gateway.contracts.settings import RedisTls
from gateway.state.redis_files import RedisFiles
from gateway.state.tasks import cancellable
from gateway.toolkit.daemons import Daemon
from gateway.toolkit.programs import REDIS as REDIS
from gateway.toolkit.programs import require

log = structlog.get_logger()

LONGEST_SOCKET_PATH = 100
PATIENCE = 5
BeforeWrite = Callable[[Redis], Awaitable[None]]


class DidNotStart(Refused):
    def __init__(self, log_file: Path) -> None:
        # The lines before the last warn about the kernel's settings, which stop nothing.
        last_line = log_file.read_text(errors="replace").strip().rpartition("\n")[2]
        self.cause = f"Redis did not start: {' '.join(last_line.split(' # ', 1)[-1].split()).rstrip('.')}."
        super().__init__(f"{self.cause} See {log_file}, and run `patchbay doctor` for the fix.")


class _Redis(Redis):
    before_write: BeforeWrite | None = None

    async def execute_command(self, *args: Any, **options: Any) -> Any:
        if self.before_write and args[0] == "EVALSHA":  # every transaction is one
            await self.before_write(self)
        with cancellable():  # a TaskGroup cancels only once, so it would wait for ever
            try:
                async with asyncio.timeout(PATIENCE):  # redis-py's own limit costs a task for each call
                    return await super().execute_command(*args, **options)  # type: ignore[no-untyped-call]
            except TimeoutError:
                raise RedisTimeout(f"Redis did not answer within {PATIENCE} seconds") from None


def connect(url: str, tls: RedisTls | None = None, before_write: BeforeWrite | None = None) -> Redis:
    files = {"ssl_ca_certs": tls.ca_file, "ssl_certfile": tls.cert_file, "ssl_keyfile": tls.key_file} if tls else {}
    options: dict[str, Any] = {name: str(path) for name, path in files.items() if path}
    if options and not url.startswith("rediss://"):
        raise Refused("[redis_tls] is set, but redis_url would not use it. Begin that with rediss://.")
    try:
        pool = BlockingConnectionPool.from_url(
            url,
            decode_responses=True,
            retry=Retry(NoBackoff(), 0),  # a repeated write could apply twice, so callers redo whole steps instead
            socket_timeout=None,
            socket_connect_timeout=2,
            max_connections=50,
            **options,
        )
        pool.make_connection()  # type: ignore[no-untyped-call]  # it does not connect, but it checks the options
    except (TypeError, ValueError) as error:
        raise Refused(f"redis_url has an option that cannot be used ({error}). Mend what follows its ?.") from None
    redis = cast(_Redis, _Redis.from_pool(pool))
    redis.before_write = before_write
    return redis


async def check_format(store: Store) -> None:
    """Only newer data is a reason not to start. A Redis that is down is waited for."""
    try:
        await store.commit(Transaction())
    except RedisError as error:
        if str(error).startswith(NEWER_FORMAT):
            raise Refused(str(error).removeprefix(NEWER_FORMAT)) from None


class PrivateRedis:
    """It has no TCP port, and writes every change to disk before confirming it."""

    NAME = "redis"

    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir / self.NAME
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._daemon = Daemon(self._folder, self.NAME)
        self._files, self._checking = RedisFiles(self._folder), asyncio.Lock()
        self._shortcut: Path | None = None
        self._socket = self._folder / "redis.sock"
        if len(bytes(self._socket)) > LONGEST_SOCKET_PATH:
            self._shortcut = Path(tempfile.mkdtemp(prefix="patchbay-")) / "redis"
            self._shortcut.symlink_to(self._folder)
            self._socket = self._shortcut / "redis.sock"

    @property
    def url(self) -> str:
        return self._socket.as_uri().replace("file:", "unix:", 1)

    def is_running(self) -> bool:
        return self._daemon.process() is not None

    async def start(self, redis: Redis) -> None:
        """Start it, unless a gateway that was killed left it running, and wait until it has loaded its data."""
        if not self._daemon.process():
            options = ["--port", "0", "--unixsocket", "redis.sock", "--unixsocketperm", "700", "--save", ""]
            options += ["--appendonly", "yes", "--appendfsync", "always", "--loglevel", "warning"]
            self._files.forget()
            self._daemon.start([require(REDIS), *options], {"LC_ALL": "C"}, cwd=self._folder)
        while self._daemon.process():
            with suppress(RedisError):
                await redis.ping()
                with suppress(ResponseError):  # one that is too old must still start, for doctor to say so
                    await redis.config_set("latency-tracking", "no")  # nothing reads its megabyte of histograms
                return
            await asyncio.sleep(0.01)
        raise DidNotStart(self._daemon.log)

    async def keep_running(self, redis: Redis) -> None:
        while True:
            await asyncio.sleep(1)
            if not self._daemon.process():
                log.warning("redis died; restarting it")
                await self.start(redis)
            elif not self._files.are_as_trusted():
                await self._mend(redis)

    async def require_files(self, redis: Redis) -> None:
        """Raises unless what Redis confirms goes into files that it would read at its next start."""
        if self._files.are_as_trusted():
            return
        async with self._checking:
            for _ in range(3):  # it may be compacting them
                if self._files.are_as_trusted():
                    return
                before = self._files.listing()
                await redis.set("probe", 1, ex=60)
                if self._files.trust_if_written_since(before):
                    return
        raise RedisUnusable(f"Its files in {self._files.folder} were removed or replaced. Restart Patchbay.")

    async def _mend(self, redis: Redis) -> None:
        """It still has everything in memory. But files that someone put there are not overwritten."""
        with suppress(RedisError):  # it fails while it is at it already
            if self._socket.exists() and not self._files.listing():
                await redis.bgrewriteaof()
                log.warning("redis lost its files; writing them again")
                return
        await self.require_files(redis)

    async def stop(self) -> None:
        await self._daemon.stop(patience=20)
        await self.leave()

    async def leave(self) -> None:
        if self._shortcut:
            self._shortcut.unlink()
            self._shortcut.parent.rmdir()
