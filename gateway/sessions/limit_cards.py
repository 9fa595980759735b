"""What people are told when a turn meets a provider's limit."""

from datetime import datetime, tzinfo

from gateway.contracts.agent import Limit
from gateway.contracts.cards import Action, Card
from gateway.sessions.turn import Turn, Wait
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import duration


def wait_card(turn: Turn, wait: Wait, name: str, zone: tzinfo | None) -> Card:
    """`name` is the session's, if it has one. Stop comes first, where a terminal looks for it."""
    stop, retry = (code(f"!{verb} {name}".strip()) for verb in ("stop", "retry"))
    actions = [Action(label="Stop", command=f"stop {turn.handle}")]
    hints = [f"{stop} stops it"]
    if turn.prompt.kind != "outside":  # that one is the agent's own to go on with
        actions.append(Action(label="Try now", command=f"retry {turn.handle}"))
        hints.insert(0, f"{retry} tries now")
        if not wait.limit.is_pinned:
            actions.append(Action(label="Switch model", command=f"model {turn.handle}", style="primary"))
            hints.insert(0, f"`!model`{' as a reply' if name else ''} switches model")
    text = f"⏸ {_what_happened(wait.limit)} {_what_follows(turn, wait, zone)}"
    return Card(text=text, actions=tuple(actions), footer=", ".join(hints), live=True)


def waited_card(wait: Wait, outcome: str) -> Card:
    """In place of the wait's card."""
    return Card(text=f"{_what_happened(wait.limit)} {outcome}", kept_current=True)


def fallback_card(wait: Wait, model: str, zone: tzinfo | None) -> Card:
    limit = wait.limit
    ends = f" That ends {when(limit.ends_at, wait.since, zone)}." if limit.ends_at else ""
    return Card(text=f"🔀 {_what_happened(limit)}{ends} Going on with {code(model)}.", kept_current=True)


def wait_line(wait: Wait, zone: tzinfo | None) -> str:
    next_step = "The next try is" if wait.is_a_guess else "It ends"
    return f"⏸ Waiting for a model's limit. {next_step} {when(wait.until, wait.since, zone)}"


def given_up(limit: Limit) -> str:
    advice = "Check the provider's limits and credit, or choose another with `!model`."
    return f"{_what_happened(limit)} Waiting has not helped. {advice}"


def when(moment: float, seen_from: float, zone: tzinfo | None) -> str:
    at, then = (datetime.fromtimestamp(each).astimezone(zone) for each in (moment, seen_from))
    day = "" if at.date() == then.date() else f"on {at:%a} {at.day} {at:%b} "
    return f"{day}at {at.hour}:{at:%M %Z}"


def _what_happened(limit: Limit) -> str:
    model = code(limit.model) if limit.model else "The model"
    whose = ", a sub-agent's own model," if limit.is_pinned else ""
    cause = plain(limit.cause, 300).rstrip(".")
    return f"{model}{whose} is at its provider's limit{f': {cause}' if cause else ''}."


def _what_follows(turn: Turn, wait: Wait, zone: tzinfo | None) -> str:
    seconds, at = wait.until - wait.since, when(wait.until, wait.since, zone)
    how_long = duration(round(seconds / 60) * 60 if seconds >= 60 else seconds)
    no_other = "No other model is free. " if wait.next_model else ""
    if wait.is_a_guess:
        return f"{no_other}No end is known, so the turn tries again {at}, and then less and less often."
    starts = "starts" if turn.state == "queued" else "goes on"
    model = f" with {code(wait.next_model)}" if wait.next_model else ""
    return f"{no_other}The turn {starts} by itself{model} {at}, after a wait of {how_long}."
