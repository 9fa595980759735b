"""Each kind of failure, with what to do about it. Oz's own words are always kept."""

import re

from adapters.oz import wire
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import duration

NO_KEY = "That needs Warp's API. Make a key in Warp's settings, and set `[oz] api_key`."
NO_CREDITS = "Add credits in Warp's billing settings, then try again."
SIGN_IN = "Run `oz login` on the gateway's machine, as the user that runs Patchbay."
CANCELLED = "The run was cancelled. What it had changed stays changed."
STAYS_FAILED = "The run itself stays failed. Mend its environment in Warp, then launch again."
STILL_HELD = "Warp still holds your message, and may yet act on it."
_BY_CODE = {
    "authentication_required": "Check `[oz] api_key`: it may have expired.",
    "not_authorized": "Ask your Warp team's admin for access, or use another `[oz] api_key`.",
    "insufficient_credits": NO_CREDITS,
    "budget_exceeded": "Ask your Warp team's admin to raise the spending limit.",
    "environment_setup_failed": "Mend the environment in Warp, or choose another from `!oz environments`.",
    "external_authentication_required": "Connect that service in Warp, then try again.",
    "feature_not_available": "Ask your Warp team's admin for a plan that has it.",
    "integration_disabled": "Turn that integration on in Warp, then try again.",
    "integration_not_configured": "Finish setting up that integration in Warp, then try again.",
    "content_policy_violation": "Change the prompt, or the environment's setup commands.",
}


def for_code(error_code: str | None) -> str:
    return _BY_CODE.get(error_code or "", "")


def then(words: str, advice: str) -> str:
    """Oz's words may lack their full stop."""
    return f"{words}{'' if words.endswith(('.', '!', '?', '…')) else '.'} {advice}" if advice else words


def not_found(command: str) -> str:
    return f"The Oz CLI, {code(command)}, is not on the gateway's machine. Install it from Warp, or set `[oz] command`."


def stalled(seconds: float) -> str:
    return f"Oz was silent for {duration(seconds)}, so it was stopped. For slow commands, raise `[oz] stall_after`."


def timed_out(seconds: float) -> str:
    return (
        f"Oz was stopped at its time limit of {duration(seconds)}. "
        "Ask for less, use `!oz cloud`, or raise `[oz] time_limit`."
    )


def unwatched(run_id: str, cause: str) -> str:
    return f"{cause} The run may still be going: see {code(f'!oz status {run_id}')}, or {code(f'!oz cancel {run_id}')}."


def unparsable(command: str, what: str) -> str:
    return f"{code(command)} answered in an unexpected shape, {what}. Update Oz, then run `patchbay doctor`."


def cli_failure(exit_code: int, errors: str) -> str:
    words = plain(" ".join(errors.strip().splitlines()[-5:]), 1000)
    if re.search(wire.SIGNED_OUT, errors, re.IGNORECASE):
        return then(f"Oz says: {words}", SIGN_IN)
    if re.search(wire.OUT_OF_CREDITS, errors, re.IGNORECASE):
        return then(f"Oz says: {words}", NO_CREDITS)
    return then(f"Oz failed (exit {exit_code}): {words or 'it gave no reason'}", "Mend that, or run `patchbay doctor`.")
