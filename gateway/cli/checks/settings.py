"""The settings: whether a gateway would start with them, and who can read or change them."""

import os
import shlex
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from bindings.store import Store
from gateway.app.assembly import Assembly
from gateway.cli.install import agent_is_local
from gateway.config.loading import Survey, secrets_in
from gateway.contracts.checks import Finding
from gateway.contracts.cli import Config
from gateway.contracts.errors import Refused
from gateway.sessions.agents import Agents
from gateway.state.redis_server import connect
from gateway.toolkit.markdown import code, escape
from gateway.toolkit.masking import SHORTEST_SECRET, Masker

SUBJECT = "Settings"


async def checks(found: Survey) -> AsyncIterator[Finding]:
    config = found.config
    for problem in found.problems.values():
        yield Finding(SUBJECT, "fault", escape(problem))
    if not found.problems:
        try:
            await rehearse(config)
        except Refused as error:
            yield Finding(SUBJECT, "fault", str(error))
        else:
            file = code(str(config.path))
            yield Finding(SUBJECT, "ok", f"{file} is valid." if config.path.exists() else f"There is no {file} yet.")
    for path in (config.path, config.path.parent / ".env"):
        if _shows_a_secret(path, config):
            fix = code(shlex.join(["chmod", "600", str(path)]), 400)
            yield Finding(SUBJECT, "warning", f"Other users can read the secrets in {escape(path.name)}. Run {fix}.")
    if _is_in_the_workspace(config):
        advice = "Move the file, or choose a narrower folder with `patchbay setup workspace`."
        cause = "The file is inside the workspace. The sandbox hides it, but not other copies, such as those in git."
        yield Finding(SUBJECT, "warning", f"{cause} {advice}")


async def rehearse(config: Config) -> None:
    """Put a gateway together without running it, which raises Refused where settings do not fit each other."""
    async with AsyncExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="patchbay-")))
        settings = config.settings.model_copy(update={"state_dir": scratch})
        unused = await stack.enter_async_context(connect(f"unix://{scratch}/none"))
        assembly = Assembly(replace(config, settings=settings), Store(unused), Masker(), "doctor")
        for close in assembly.closers:
            stack.push_async_callback(close)
        assembly.parts[Agents].check()


def _shows_a_secret(path: Path, config: Config) -> bool:
    if not (path.is_file() and path.stat().st_mode & 0o004):
        return False
    text = path.read_text(errors="replace")
    return any(secret in text for secret in secrets_in(config) if len(secret) >= SHORTEST_SECRET)


def _is_in_the_workspace(config: Config) -> bool:
    workspace = config.settings.workspace
    if not (workspace and config.path.is_file() and agent_is_local(config)):
        return False
    return config.path.resolve().is_relative_to(os.path.realpath(os.path.expanduser(workspace)))  # noqa: PTH111
