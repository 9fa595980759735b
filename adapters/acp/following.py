"""Seeing one prompt through. Each step is decided from the tape, so any gateway can take it up anywhere."""

import time
from contextlib import suppress

from adapters.acp import endings, troubles
from adapters.acp.asking import Pending, in_words
from adapters.acp.content import as_words
from adapters.acp.line import Closed, Line
from adapters.acp.rpc import Json, Rejected, dig, notification, request
from adapters.acp.work import Work
from gateway.contracts.agent import Prompt
from gateway.contracts.errors import Gone, Refused
from gateway.contracts.requests import Ask, Decision

TIME_TO_CANCEL = 3
"""Time that an ACP agent has to stop, before its process is ended."""
TIME_AFTER_A_REFUSAL = TIME_TO_STEER = 30


async def see_through(line: Line, work: Work) -> None:
    """Until the work has ended, and what a stop should end with it."""
    with suppress(Closed):
        while line.is_open:
            if replies := _replies_that_need_nobody(line, work):
                await line.send(*replies)
            elif work.reply and work.follow_up and not work.is_stopped:
                params = {"sessionId": line.tape.purpose.remote, "prompt": [as_words(work.follow_up)]}
                await line.send(request(f"{work.id}+{len(work.requests)}", "session/prompt", params))
            elif work.reply:
                break
            elif _is_overdue(work):
                await line.end()
            else:
                await line.news(within=0.2 if work.cancelled_at else None)
    error = endings.error_of(work)
    # Codex leaves a command running after a cancel, and any agent one that it put in the background.
    has_leftovers = work.has_run_commands if work.is_stopped else work.is_denied and work.is_busy
    if has_leftovers and line.tape.purpose.keep_running:
        line.end_what_began_since(work.processes_before)
    elif has_leftovers:
        await line.end()
    elif error and (troubles.is_about_the_login(error) or troubles.is_a_crash(error)):
        await line.end()  # or it would go on with the old login


async def stop(line: Line, work: Work) -> None:
    if not work.is_stopped:
        with suppress(Closed):
            await line.send({"stopped": True}, *([] if work.reply else [_cancel(line)]))


async def steer(label: str, line: Line, prompt: Prompt) -> bool:
    """False if no work was running."""
    id, session = f"{prompt.id}-steer", line.tape.purpose.remote
    params = {"prompt": [as_words(prompt.text)], "_meta": {"steering": {"idleBehavior": "promptRequired"}}}
    try:
        with suppress(Closed):
            await line.call("_session/steering", params | {"sessionId": session}, within=TIME_TO_STEER, id=id)
    except (Rejected, TimeoutError):
        raise Refused(f"{label} could not take that mid-turn. Send it as a prompt.") from None
    return bool(dig(line.tape.replies, id, "result", "outcome") == "injected")


async def answer(label: str, line: Line, ask: Ask, decision: Decision) -> None:
    pending = next((each for each in line.tape.pending.values() if each.ask and each.ask.id == ask.id), None)
    if not pending:
        raise Gone("That request is no longer open.")
    reply = pending.reply(decision)
    if not reply and pending.call:
        raise Refused(f"{label} offers no way to allow that just once. An owner can choose another mode with `!agent`.")
    # After a refusal some agents stop and others look for a way round. So each is stopped, then told any reason.
    ending = [] if reply and decision.accepted else [{"denied": in_words(ask, decision)}, _cancel(line)]
    with suppress(Closed):
        if await line.send(reply or pending.dismissal(), *ending):
            return
    raise Gone("That request is no longer open.")


def _is_overdue(work: Work) -> bool:
    patience = TIME_TO_CANCEL if work.is_stopped else TIME_AFTER_A_REFUSAL
    return bool(work.cancelled_at) and time.time() - work.cancelled_at > patience


def _replies_that_need_nobody(line: Line, work: Work) -> list[Json]:
    def reply_to(pending: Pending) -> Json | None:
        if work.cancelled_at or work.reply:
            return pending.dismissal()
        if pending.ruling is not None:
            return pending.reply(Decision(accepted=pending.ruling)) or pending.dismissal()
        return None if pending.ask else pending.dismissal()

    return [reply for pending in line.tape.pending.values() if (reply := reply_to(pending))]


def _cancel(line: Line) -> Json:
    return notification("session/cancel", {"sessionId": line.tape.purpose.remote})
