"""Starting a gateway and stopping it. An agent that is at work goes on, for the next gateway to adopt."""

import asyncio
import gc
import os
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from urllib.parse import unquote, urlsplit

import psutil
import structlog
from aiohttp import web
from redis.asyncio import Redis
from redis.exceptions import RedisError

from bindings.store import Store
from gateway.app.assembly import Assembly
from gateway.app.parts import Parts
from gateway.config.loading import secrets_in
from gateway.config.logs import configure_logs
from gateway.config.state_dir import claim, gateway_in, until_removed
from gateway.contracts.api import ADDRESS_FILE
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.projects.ready.file_secrets import FileSecrets
from gateway.sessions.access import Access
from gateway.sessions.agents import Agents
from gateway.sessions.links import OwnAddress
from gateway.sessions.queue import TurnQueue
from gateway.state.redis_server import PrivateRedis, check_format, connect
from gateway.state.tasks import keep_alive, together
from gateway.toolkit.daemons import daemons_in, stop_all
from gateway.toolkit.files import write_private
from gateway.toolkit.masking import Masker
from gateway.toolkit.network import local_url
from gateway.toolkit.tasks import cancel

log = structlog.get_logger()


async def run(config: Config) -> None:
    mask, stopping = Masker(secrets_in(config)), asyncio.Event()
    configure_logs(mask)
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    state_dir = config.settings.state_dir
    async with serving(config, mask):
        gateway_in(state_dir).note(os.getpid())
        gc.freeze()  # or each full collection would walk every module, and delay an acknowledgement
        gc.enable()
        asked, removed = asyncio.create_task(stopping.wait()), asyncio.create_task(until_removed(state_dir))
        done, pending = await asyncio.wait([asked, removed], return_when=asyncio.FIRST_COMPLETED)
        await cancel(pending)
        log.info("stopping")
    if removed in done:
        for agent in psutil.Process().children():  # nobody could find it again
            agent.terminate()
        raise Refused(f"{state_dir} was removed or replaced, so nothing could be stored. Start Patchbay again.")


@asynccontextmanager
async def serving(config: Config, mask: Masker) -> AsyncIterator[Parts]:
    settings = config.settings
    async with AsyncExitStack() as stack:
        holder = stack.enter_context(claim(settings.state_dir))
        redis = await stack.enter_async_context(_redis(settings, mask))
        await check_format(store := Store(redis))
        assembly = Assembly(config, store, mask, holder)
        parts = assembly.parts
        parts[Agents].check()
        with suppress(RedisError):  # then a job does it, once Redis is back
            await together(parts[Access].refresh(), parts[FileSecrets].refresh())
        stack.push_async_callback(_stop_idle_agents, parts)
        for close in assembly.closers:
            stack.push_async_callback(close)

        url = parts[OwnAddress].url = await stack.enter_async_context(_http(settings, assembly.routes))
        tasks = [asyncio.create_task(keep_alive(name, job)) for name, job in assembly.jobs.items()]
        stack.push_async_callback(cancel, tasks)
        stack.push_async_callback(lambda: together(*(finish() for finish in assembly.finishers)))
        write_private(settings.state_dir / ADDRESS_FILE, url)
        log.info("serving", url=url, workspace=parts[Agents].root, channels=list(assembly.channels))
        yield parts


async def _stop_idle_agents(parts: Parts) -> None:
    if not (agents := [daemon for daemon in daemons_in(parts[Settings].state_dir) if daemon.name != PrivateRedis.NAME]):
        return
    with suppress(RedisError):
        if not await parts[TurnQueue].busy():
            await stop_all(agents)
            return
    log.info("agents go on working; the next start adopts them, and `patchbay stop` ends them")


@asynccontextmanager
async def _redis(settings: Settings, mask: Masker) -> AsyncIterator[Redis]:
    if settings.redis_url:
        url = settings.redis_url.get_secret_value()
        mask.add(unquote(urlsplit(url).password or ""))
        async with connect(url, settings.redis_tls) as redis:
            yield redis
        return
    server = PrivateRedis(settings.state_dir)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(server.stop)
        redis = await stack.enter_async_context(connect(server.url, before_write=server.require_files))
        await server.start(redis)
        stack.push_async_callback(
            cancel, [asyncio.create_task(keep_alive("redis", partial(server.keep_running, redis)))]
        )
        yield redis


@asynccontextmanager
async def _http(settings: Settings, routes: list[web.RouteDef]) -> AsyncIterator[str]:
    app = web.Application()
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2, handler_cancellation=True)
    await runner.setup()
    host, port = settings.http.host, settings.http.port
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise Refused(f"Cannot listen on {host}:{port}: {cause}. Change [http] port or host.") from error
        yield local_url(host, runner.addresses[0][1])
    finally:
        await runner.cleanup()
