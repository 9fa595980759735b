"""For `patchbay doctor`: each agent is started, and gets one short prompt, since only its provider knows its login."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.acp import choosing, endings, troubles
from adapters.acp.catalog import trial
from adapters.acp.line import Line
from adapters.acp.program import Program
from adapters.acp.rpc import Json, request, text_block
from adapters.acp.settings import AcpSettings
from gateway.contracts.checks import Finding
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.sandbox import Sandbox

ANSWER_WITHIN = 40
ALL_WITHIN = 75


async def checks(settings: AcpSettings, general: Settings) -> AsyncIterator[Finding]:
    with TemporaryDirectory() as files, TemporaryDirectory() as empty:
        programs = [Program(name, section, Sandbox(general), Path(files)) for name, section in settings.agents.items()]
        for findings in await asyncio.gather(*(_try(program, empty, general) for program in programs)):
            for finding in findings:
                yield finding


async def _try(program: Program, folder: str, general: Settings) -> list[Finding]:
    label, findings = program.label, []
    try:
        async with asyncio.timeout(ALL_WITHIN), trial(program, folder) as line:
            tape, mode = line.tape, choosing.starting_mode(program, line.tape)
            async with program.explaining(line, "set its mode"):
                await choosing.choose(line, "mode", mode)
            runs = f"Version {plain(tape.abilities.version) or 'unknown'}, in mode {code(mode)}."
            findings.append(
                Finding(label, "ok", runs) if mode else Finding(label, "warning", choosing.never_asks(program, tape))
            )
            for model in program.settings.fallback:
                if model not in (choice.name for choice in tape.menu.model.choices):
                    advice = f"Correct `fallback` in {program.section}: `!model` lists them."
                    findings.append(Finding(f"{label} fallback", "fault", f"It does not have {code(model)}. {advice}"))
            has_no_shell = tape.abilities.known and tape.abilities.known.without_tools
            if general.default_agent == program.name and general.assistant.enabled and not has_no_shell:
                advice = "Set `[assistant] enabled = false`, and direct messages are coding sessions."
                findings.append(
                    Finding("Assistant", "warning", f"{label} cannot be kept from running commands. {advice}")
                )
            findings.append(await try_login(program, line))
    except Refused as error:
        findings.append(Finding(label, "fault", str(error)))
    except TimeoutError:
        advice = f"Check that {code(program.settings.command)} runs, and that it speaks ACP."
        findings.append(Finding(label, "fault", f"No answer in {ALL_WITHIN} seconds. {advice}"))
    return findings


async def try_login(program: Program, line: Line) -> Finding:
    subject, tape = f"{program.label} login", line.tape
    params = {"sessionId": tape.purpose.remote, "prompt": [text_block("Reply with the one word OK.")]}
    await line.send(request("doctor", "session/prompt", params))

    def error() -> Json | None:
        """A retry counts as one, since it can go on for minutes. The first may only renew a token."""
        if tape.work and (retry := tape.work.retry) and retry.attempt > 1:
            return {"message": retry.cause}
        return endings.error_of(tape.work) if tape.work and tape.work.reply else None

    await line.until(lambda: error() or tape.pending or (tape.work and tape.work.reply), within=ANSWER_WITHIN)
    if (found := error()) and troubles.is_about_the_login(found):
        return Finding(subject, "fault", program.login_advice(tape.abilities))
    if found:
        cause = plain(troubles.cause_of(found), 1000)
        return Finding(subject, "warning", f"Its model does not answer now: {cause}. Check with its provider.")
    if tape.pending or (tape.work and tape.work.reply):
        return Finding(subject, "ok", "Its model answers.")
    return Finding(subject, "warning", "Its model did not answer. Try again later.")
