"""Running the checks side by side, so that none that fails or hangs can hide another."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import replace

from gateway.cli.checks import people, programs, repositories, running, settings, storage, voice, workspace
from gateway.config.loading import Survey, secrets_in
from gateway.contracts.checks import Finding
from gateway.contracts.cli import Config
from gateway.contracts.errors import PatchbayError
from gateway.toolkit.local_files import explain
from gateway.toolkit.markdown import code, escape
from gateway.toolkit.masking import Masker

PATIENCE = 90
Checks = dict[str, AsyncIterator[Finding]]
"""By the subject under which a failure of the check itself is told."""


async def examine(found: Survey, each: Callable[[Finding], None]) -> list[Finding]:
    config = found.config
    # These come first, since a later check may borrow the gateway's port.
    first = {"Settings": settings.checks(found), "Programs": programs.checks(config), "Gateway": running.checks(config)}
    rest = {"Redis": _stored(config), "Workspace": workspace.checks(config), "Git": repositories.checks(config)}
    rest |= {"Voice": voice.checks(config.settings)} | of_adapters(config, config.adapters)
    return [*await collect(config, first, each), *await collect(config, rest, each)]


def of_adapters(config: Config, names: Iterable[str]) -> Checks:
    chosen = {name: config.adapters[name] for name in names if name in config.adapters}
    return {name: it.checks(section, config.settings) for name, (it, section) in chosen.items() if it.checks}


async def collect(config: Config, checks: Checks, each: Callable[[Finding], None]) -> list[Finding]:
    """`each` gets them in the order of the checks, as soon as that allows."""
    mask, findings = Masker(secrets_in(config)), []
    async with asyncio.TaskGroup() as tasks:
        for task in [tasks.create_task(_run(subject, check)) for subject, check in checks.items()]:
            for finding in await task:
                findings.append(replace(finding, text=mask(finding.text)))
                each(findings[-1])
    return findings


async def _run(subject: str, check: AsyncIterator[Finding]) -> list[Finding]:
    findings = []
    try:
        async with asyncio.timeout(PATIENCE):
            async for finding in check:
                findings.append(finding)
    except PatchbayError as error:
        findings.append(Finding(subject, "fault", str(error)))
    except TimeoutError:
        findings.append(Finding(subject, "fault", f"No answer in {PATIENCE} seconds. Check that it is running."))
    except OSError as error:
        findings.append(Finding(subject, "fault", escape(explain(error))))
    except Exception as error:
        cause = code(f"{type(error).__name__}: {error}", 2000)
        findings.append(Finding(subject, "fault", f"The check broke off with {cause}. Check its settings and version."))
    return findings


async def _stored(config: Config) -> AsyncIterator[Finding]:
    async with storage.reading(config.settings) as store:
        async for finding in storage.checks(store, config.settings):
            yield finding
        async for finding in people.checks(store, config):
            yield finding
