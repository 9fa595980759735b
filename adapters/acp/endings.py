"""How a prompt stands, or how it ended, from what is on the tape."""

import json
import time
from contextlib import suppress

from adapters.acp import troubles
from adapters.acp.program import Program
from adapters.acp.rpc import Json, dig
from adapters.acp.tape import Tape
from adapters.acp.work import Work
from gateway.contracts.agent import Limit, Snapshot
from gateway.toolkit.wording import dotted

_CUT_SHORT = {
    "max_tokens": "Cut off at the model's length limit. Ask it to go on",
    "max_turn_requests": "Cut off at the agent's limit of steps. Ask it to go on",
}


def error_of(work: Work) -> Json | None:
    if error := dig(work.reply, "error"):
        return dict(error)
    return {"message": work.last_message} if work.has_broken_down else None


def _is_a_providers_refusal(work: Work) -> bool:
    """Passed on as if it were an answer. This is a guess, so it never has a prompt sent again."""
    with suppress(ValueError):
        is_bare = not (work.calls or dig(work.reply, "result", "usage", "totalTokens"))
        return is_bare and bool(dig(json.loads(work.words), "error", "message"))
    return False


def while_working(tape: Tape, work: Work) -> Snapshot:
    asks, retry = tuple(pending.ask for pending in tape.pending.values() if pending.ask), work.retry
    snapshot = work.so_far().but(asks=asks)
    is_busy = asks or work.is_busy
    if retry and retry.at > time.time() and not is_busy and troubles.limit_in({"message": retry.cause}, 0):
        return snapshot.but(limit=Limit(cause=retry.cause, ends_at=retry.at, model=tape.menu.model.current))
    return snapshot


def ending(program: Program, tape: Tape, work: Work) -> Snapshot:
    """Once the agent has replied, or its process has ended."""
    snapshot, reason = work.at_its_end().but(answer=work.words), dig(work.reply, "result", "stopReason")
    error = error_of(work)
    if work.is_stopped and (reason != "end_turn" or error or work.is_denied):
        return snapshot.but(state="stopped", answer="" if error else work.words)
    if work.is_denied and not work.follow_up:
        return snapshot.but(state="denied", answer="")
    if work.follow_up:
        return snapshot.but(state="unfinished", remark="It was not told your last words. Send them again")
    if not work.reply:
        return snapshot.but(state="unfinished")
    if error and troubles.is_a_crash(error):
        return snapshot.but(state="unfinished")
    if error:
        limit = None if troubles.is_about_the_login(error) else troubles.limit_in(error, work.ended_at)
        limit = limit and limit.but(model=tape.menu.model.current)
        return snapshot.but(state="failed", answer="", error=program.explain(error, tape.abilities), limit=limit)
    if _is_a_providers_refusal(work):
        return snapshot.but(state="failed", error="The model's provider refused. Send it again, or try `!model`.")
    if reason == "refusal":
        return snapshot.but(
            state="failed", error="The model declined. Put it another way, or start afresh with `!new`."
        )
    if reason == "cancelled":
        return snapshot.but(state="stopped")
    is_uncounted = not (work.meter.has_heard or work.is_command) and tape.prompts == 1
    uncounted = f"{program.label} does not say what it costs, so no cap holds it" if is_uncounted else ""
    remark = dotted(snapshot.remark, _CUT_SHORT.get(reason, ""), uncounted)
    return snapshot.but(state="answered", answer=work.words or work.if_silent, remark=remark)
