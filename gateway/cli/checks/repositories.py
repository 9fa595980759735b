"""Git's identity and its access to each remote, tried where the agent works and with the agent's rights."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from gateway.cli.install import agent_is_local
from gateway.contracts.checks import Finding
from gateway.contracts.cli import Config
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.contracts.workspace import Script, Workspace
from gateway.projects.orchestrator import source_of
from gateway.projects.ready.repos import loosely
from gateway.toolkit.local_workspace import LocalWorkspace
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker
from gateway.toolkit.sandbox import Sandbox
from gateway.toolkit.wording import first_few, nearest

PATIENCE, AT_ONCE = 15, 12
Rows = list[list[str]]
Ask = Callable[..., Awaitable[Rows]]


async def checks(config: Config) -> AsyncIterator[Finding]:
    adapter, section = config.of_default_agent
    if not (folder := config.settings.workspace):
        return
    async with AsyncExitStack() as stack:
        try:
            if adapter and adapter.workspace and not agent_is_local(config):
                workspace, folder = await stack.enter_async_context(adapter.workspace(section, folder))
            else:
                local = LocalWorkspace(Sandbox(config.settings))
                stack.push_async_callback(local.close)
                workspace, folder = local, str(Path(folder).expanduser().absolute())  # noqa: ASYNC240
            rows = await (ask := partial(_ask, workspace, folder))()
        except PatchbayError:  # the checks of the workspace, the sandbox and the agent name the cause
            yield Finding("Git", "warning", "Not checked, since nothing can be run in the workspace. Mend that first.")
            return
        for finding in (*_of_names(rows, config), *_of_authors(rows), *await _of_remotes(rows, ask)):
            yield finding


async def _ask(workspace: Workspace, folder: str, *arguments: str) -> Rows:
    ran = await workspace.run(folder, Script(source_of("access"), arguments, seconds=PATIENCE))
    if ran.code:
        raise Unavailable(ran.errors)
    return [line.split("\t", 2) for line in Masker()(ran.output.decode(errors="replace")).splitlines()]


def _of_names(rows: Rows, config: Config) -> Iterator[Finding]:
    known = {name for _, name, _ in rows}
    for name in sorted(set(map(loosely, config.settings.repos)) - set(map(loosely, known))):
        guess = nearest(name, known)
        advice = f"Did you mean {code(guess)}?" if guess else "Clone it there, or remove that section."
        yield Finding("Git", "warning", f"{code(f'[repos.{name}]')} names no repository in `repos/`. {advice}")
    for name, cause in (row[1:] for row in rows if row[0] == "unreadable"):
        yield Finding("Git", "warning", f"Git cannot read {code(name)}: {code(cause)}. Mend that where the agent runs.")


def _of_authors(rows: Rows) -> Iterator[Finding]:
    authors = {name: author for kind, name, author in rows if kind == "author"}
    if nameless := [code(name) for name, author in authors.items() if not author]:
        fix = "`git config --global user.name NAME` and `git config --global user.email ADDRESS`"
        text = f"Git has no name and address for commits in {first_few(nameless, 5)}. Where the agent runs, run {fix}."
        yield Finding("Git identity", "warning", text)
    elif authors:
        yield Finding("Git identity", "ok", f"Commits are by {first_few(sorted({*map(code, authors.values())}), 3)}.")


async def _of_remotes(rows: Rows, ask: Ask) -> list[Finding]:
    room = asyncio.Semaphore(AT_ONCE)

    async def trouble(repo: str, remote: str) -> str:
        name = f"{code(remote)} of {code(repo)}"
        try:
            async with room:
                said = await ask(repo, remote)
        except Refused:
            return f"{name} gave no answer in {PATIENCE} seconds."
        return "".join(
            f"{name} {'takes no push' if act == 'push' else 'cannot be read'}: {code(why)}." for act, why in said
        )

    remotes = [row[1:] for row in rows if row[0] == "remote"]
    fix = "Where the agent runs, check its address, and give git credentials that ask for nothing."
    troubles = filter(None, await asyncio.gather(*(trouble(*each) for each in remotes)))
    found = [Finding("Git remotes", "warning", f"{each} {fix}") for each in troubles]
    names = first_few([code(name) for name in dict.fromkeys(repo for repo, _ in remotes)], 5)
    return found or ([Finding("Git remotes", "ok", f"Git can fetch and push for {names}.")] if remotes else [])
