"""Telling what a follow-up led to from what the run did before it. No I/O.

Warp shows one state for a whole run, so an ending may be that of earlier work. How it routed the message says when.
"""

from collections.abc import Sequence

from adapters.oz import wire
from adapters.oz.attempts import RunBeforeFollowUp
from adapters.oz.outcome import answer_in

Messages = Sequence[wire.Message]


def before_follow_up(run: wire.Run, messages: Messages) -> RunBeforeFollowUp:
    return RunBeforeFollowUp(
        state=run.state,
        updated_at=run.updated_at,
        finished_at=run.finished_at,
        messages=len(messages),
        prompts=_prompts(messages),
        dollars=run.dollars,
        pulls=run.pulls,
        can_debug=bool(run.debug_agent_available),
    )


def is_behind_other_work(before: RunBeforeFollowUp) -> bool:
    """The run was active, and the message did not join its first prompt. With no word on that, an early one did."""
    if before.outcome == wire.QUEUED_PROMPT or wire.has_ended(before.state, before.finished_at):
        return False
    return bool(before.outcome) or before.state not in wire.NOT_STARTED


def is_heard(before: RunBeforeFollowUp, messages: Messages) -> bool:
    """A run that is starting has yet to show its first prompt."""
    return _prompts(messages) > max(before.prompts, 1)


def is_debugging(before: RunBeforeFollowUp, run: wire.Run) -> bool:
    """After a failed set-up, a follow-up can go to a debug agent, and the run then stays as it is."""
    return before.can_debug and before.outcome != wire.HANDOFF and run.state == before.state


def answer_to(before: RunBeforeFollowUp, messages: Messages) -> str:
    if is_behind_other_work(before):
        return answer_in(messages) if is_heard(before, messages) else ""
    return answer_in(messages[before.messages :])


def is_its_ending(before: RunBeforeFollowUp, run: wire.Run, messages: Messages | None, *, is_overdue: bool) -> bool:
    """For an ended run that was never seen at work on the follow-up. `messages` is None if Warp keeps them back."""
    if before.outcome == wire.QUEUED_PROMPT or (run.state == "CANCELLED" and before.state != run.state):
        return True
    has_answer = bool(answer_to(before, messages or ()))
    if is_behind_other_work(before):
        return has_answer or (is_overdue and (messages is None or is_heard(before, messages)))
    may_have_answer = has_answer or (is_overdue and (messages is None or len(messages) > before.messages))
    if is_debugging(before, run):
        return may_have_answer
    has_ended_again = bool(before.finished_at and run.finished_at and run.finished_at != before.finished_at)
    return run.state != before.state or has_ended_again or (run.updated_at != before.updated_at and may_have_answer)


def _prompts(messages: Messages) -> int:
    return sum(message.role == "user" and bool(message.text) for message in messages)
