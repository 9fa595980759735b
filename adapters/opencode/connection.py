"""Reaching OpenCode from a command, with or without a gateway, and leaving nothing behind."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from adapters.opencode.catalog import Catalog
from adapters.opencode.client import Client
from adapters.opencode.runtime import AttachedRuntime, Runtime, StartedRuntime
from adapters.opencode.settings import OpenCodeSettings, Server
from adapters.opencode.workspace import OpenCodeWorkspace
from gateway.contracts.errors import Gone, Refused
from gateway.contracts.settings import Settings
from gateway.contracts.workspace import Workspace
from gateway.toolkit.local_workspace import NoSuchFolder, local_folder
from gateway.toolkit.markdown import code
from gateway.toolkit.sandbox import Sandbox


@dataclass(frozen=True)
class Connection:
    runtime: Runtime
    client: Client
    catalog: Catalog


@asynccontextmanager
async def connect(server: Server, settings: Settings) -> AsyncIterator[Connection]:
    """With no url, to a throwaway server that is started as the gateway would start its own."""
    async with AsyncExitStack() as stack:
        runtime: Runtime
        if isinstance(server, OpenCodeSettings) and not server.url:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="patchbay-")))
            runtime = StartedRuntime(server, settings, Sandbox(settings), scratch)
            stack.push_async_callback(runtime.stop)
        else:
            runtime = AttachedRuntime(server)
        client = Client(runtime)
        stack.push_async_callback(client.close)
        yield Connection(runtime, client, Catalog(client, runtime))


@asynccontextmanager
async def workspace(server: OpenCodeSettings, folder: str) -> AsyncIterator[tuple[Workspace, str]]:
    async with connect(server, Settings()) as connection:
        opened = OpenCodeWorkspace(connection.client, connection.runtime)
        try:
            yield opened, await connection.catalog.check_folder(folder)
        finally:
            await opened.close()


async def read(server: OpenCodeSettings, folder: str, path: str) -> str:
    try:
        if not server.url:
            return _read_here(Path(local_folder(folder), path))
        async with connect(server, Settings()) as connection:
            folder = await connection.catalog.check_folder(folder)
            return str((await connection.client.get("/file/content", folder, path=path))["content"])
    except NoSuchFolder:
        raise Gone(f"There is no folder {code(folder)}{' where OpenCode runs' if server.url else ''}.") from None


def _read_here(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8") if file.is_file() else ""
    except OSError as error:
        raise Refused(f"Cannot read {code(str(file))}: {error.strerror}. Make it readable.") from None
    except UnicodeError:
        raise Refused(f"{code(str(file))} is not UTF-8 text. Save it as UTF-8.") from None
