"""The two messages of a turn: its status, edited in place, and its ending."""

from collections.abc import Sequence

from gateway.contracts.agent import FileChange, Snapshot
from gateway.contracts.cards import Action, Card, File, Row, State
from gateway.contracts.events import Step
from gateway.sessions.history import PastTurn
from gateway.sessions.progress import Progress, is_failure, unresolved_failures
from gateway.sessions.turn import Ending, Stop, Turn
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.splitting import cut
from gateway.toolkit.wording import count, dotted, duration, money

VERBOSE_STEPS = 12
FAILURES_SHOWN = 3
_DOING = {"command": "Running", "edit": "Editing", "read": "Reading", "search": "Searching", "delegate": "Delegating"}
_DID = {"command": "Ran", "edit": "Edited", "read": "Read", "search": "Searched", "delegate": "Delegated"}
_ENDED = {"answered": "✅ Done", "failed": "❌ Failed", "stopped": "⏹ Stopped", "interrupted": "⚠️ Interrupted"}


def queued_card(turn: Turn, ahead: int, advice: str, *, is_limited: bool = False) -> Card:
    """`advice` is on the request that the agent waits for, if any."""
    text = "↪️ Passing that on to the agent" if turn.steers else f"🕒 Queued behind {count(ahead, 'prompt')}"
    if advice:
        text += f". The agent is waiting for an answer first: {advice}."
    elif is_limited:
        text += ". The turn ahead waits for a model's limit: `!model` switches model."
    return _live(turn, text, button="Cancel") if turn.steers else _waiting(turn, text)


def parked_card(turn: Turn, name: str) -> Card:
    go_on, skip = (code(f"!{verb} {name}".strip()) for verb in ("continue", "skip"))
    card = _waiting(turn, f"⏸ On hold, as an earlier turn did not finish. Use {go_on}, or {skip} to go on without it.")
    return card.but(actions=(*card.actions, continue_action(f"{turn.session}.{turn.parked_by}")))


def next_card(turn: Turn, why: str) -> Card:
    return _live(turn, f"⏭ Next in line: it runs as soon as this turn ends. {why}", button="Cancel").but(news=True)


def backlog_card(parked: Sequence[Turn], name: str, *, resumable: bool) -> Card:
    """With `resumable`, it is below the ending of the turn that parked them."""
    go_on, skip, stop = (code(f"!{verb} {name}".strip()) for verb in ("continue", "skip", "stop"))
    them, handle = "it" if len(parked) == 1 else "them", f"{parked[0].session}.{parked[0].parked_by}"
    run = Action(label=f"Run {them} anyway", command=f"skip {handle}")
    first = f"{go_on} finishes that turn first. " if resumable else ""
    return Card(
        text=f"⏸ {count(len(parked), 'queued prompt')} on hold, behind a turn that did not finish. "
        f"{first}{skip} runs {them} anyway, and {stop} drops {them}.",
        actions=(continue_action(handle), run) if resumable else (run,),
    )


def starting_card(turn: Turn) -> Card:
    return _live(turn, "🕒 Waiting to start", button="Cancel")


def working_card(turn: Turn, progress: Progress, *, seconds: float, asking: bool, verbose: bool) -> Card:
    if asking:  # with no clock, so that a long wait costs no edits
        return _live(turn, "⏸ Waiting for your answer")
    plan = progress.plan
    done = f"{plan.done}/{plan.total} done" if plan and plan.total else ""
    lines = [dotted("⏳ Working on it", done, duration(seconds) if seconds >= 2 else "")]
    if plan and plan.current:
        lines.append(f"- {plain(plan.current, 100)}")
    if verbose:
        lines += step_lines(progress)
    elif progress.current:
        lines.append(f"- {_describe(progress.current)}")
    lines += [f"- {_failure(step)}" for step in unresolved_failures(progress.steps.values())[-FAILURES_SHOWN:]]
    if progress.retry:
        lines.append(f"- 🔁 Retry {progress.retry.attempt}: {plain(progress.retry.cause, 150)}")
    return _live(turn, "\n".join(lines))


def paused_card(turn: Turn, text: str) -> Card:
    return _live(turn, text)


def unreachable_card(turn: Turn, cause: str) -> Card:
    return _live(turn, f"⏳ {cause} Your prompt is kept, and will go on by itself.").but(news=True)


def final_status_card(ending: Ending, progress: Progress, *, seconds: float, verbose: bool) -> Card:
    lines = [dotted(_ENDED[ending.kind], duration(seconds)), *(step_lines(progress) if verbose else ())]
    return Card(kind="status", text="\n".join(lines))


def with_prompt(card: Card, turn: Turn) -> Card:
    """For a conversation where the prompt itself was not seen."""
    wordless = "!compact" if turn.prompt.kind == "compact" else "(a file)" if turn.files else "(a quoted message)"
    said = plain(turn.prompt.text, 500) or wordless
    return card.but(text=f"> **{turn.occasion or plain(turn.author)}:** {said}\n\n{card.text}")


def ending_card(
    turn: Turn,
    ending: Ending,
    snapshot: Snapshot,
    stop: Stop | None,
    *,
    seconds: float,
    longest: int,
    name: str = "",
    estimated: bool = False,
) -> Card:
    answer, files = _fitted(snapshot.answer, longest)
    failures = unresolved_failures(snapshot.steps)[-FAILURES_SHOWN:] if ending.kind == "answered" else []
    blocks = [answer, _closing_words(ending, stop, name, answered=bool(answer)), *map(_failure, failures)]
    resumable = ending.kind == "interrupted" and turn.prompt.kind != "compact"
    return Card(
        kind="answer" if ending.kind == "answered" else "error",
        text=paragraphs(*blocks),
        footer=dotted(
            changes_line(snapshot.changes),
            duration(seconds),
            money(snapshot.cost) + (" estimated" if estimated else "") if snapshot.cost else "",
            f"fallback {code(turn.fallback)}" if turn.fallback else "",
            turn.occasion,
            snapshot.caveat,
            snapshot.remark,
        ),
        files=files,
        actions=(continue_action(turn.handle),) if resumable else (),
    )


def late_card(past: PastTurn, after_stop: str, *, longest: int) -> Card | None:
    """What the agent had to say about a turn that ended without its word."""
    answer, files = _fitted(past.answer, longest)
    text = paragraphs(answer and "Before it could be stopped, the agent had written:", answer, after_stop)
    return Card(text=text, files=files, footer=changes_line(past.changes)) if text else None


def unstoppable_card(agent: str) -> Card:
    return Card(kind="error", text=f"⚠️ {agent} could not be stopped, and may still be working. Stop it in {agent}.")


def continue_action(handle: str) -> Action:
    return Action(label="Continue", command=f"continue {handle}", style="primary")


def step_lines(progress: Progress) -> list[str]:
    steps = list(progress.steps.values())
    earlier = [f"- … {count(len(steps) - VERBOSE_STEPS, 'earlier step')}"] if len(steps) > VERBOSE_STEPS else []
    return earlier + [step_line(step) for step in steps[-VERBOSE_STEPS:]]


def step_line(step: Step) -> str:
    return f"- {_mark(step)} {_describe(step)}"


def step_row(step: Step) -> Row:
    failed = step.state == "failed" or is_failure(step)
    state: State = "working" if step.state == "running" else "failed" if failed else "done"
    how = f"exit {step.exit_code}" if step.exit_code else "failed" if failed else ""
    what = f"{_DID.get(step.kind, 'Used')} {code(step.target, 100)}" if step.state == "done" else _describe(step)
    return Row(text=dotted(what, how), state=state)


def changes_line(changes: Sequence[FileChange]) -> str:
    added, removed = sum(change.added for change in changes), sum(change.removed for change in changes)
    lines = f" +{added} −{removed}" if added or removed else ""
    return count(len(changes), "file") + lines if changes else ""


def _fitted(answer: str, longest: int) -> tuple[str, tuple[File, ...]]:
    if len(answer) <= longest:
        return answer, ()
    whole = File(name="answer.md", mime="text/markdown", content=answer.encode())
    return f"{cut(answer, longest)[0]}\n\n_The whole answer is attached._", (whole,)


def _closing_words(ending: Ending, stop: Stop | None, name: str, *, answered: bool) -> str:
    dropped = f"Dropped {count(stop.dropped, 'queued prompt')}." if stop and stop.dropped else ""
    match ending.kind:
        case "answered":
            words = [("" if answered else "Done. The agent wrote no answer."), dropped]
        case "failed":
            # Typed where a builder was only reached by name, the advice would go to another session.
            where = f"Send that in the chat of {code(name)}, or as a reply to this message."
            words = [f"❌ {ending.detail}", where if name and "`!" in ending.detail else "", dropped]
        case "stopped" if stop:
            words = [f"⏹ Stopped by {plain(stop.by)}.", dropped, ending.detail]
        case "stopped":
            words = [f"⏹ {ending.detail or 'Stopped in the agent’s own interface.'} Send a message to go on."]
        case _:
            command = code(f"!continue {name}".strip())
            words = [f"⚠️ Interrupted: the agent went away before it finished. Use {command} to pick up from there."]
    return " ".join(filter(None, words))


def _live(turn: Turn, text: str, button: str = "Stop") -> Card:
    return Card(kind="status", live=True, text=text, actions=(Action(label=button, command=f"stop {turn.handle}"),))


def _waiting(turn: Turn, text: str) -> Card:
    card, now = _live(turn, text, button="Cancel"), Action(label="Send now", command=f"now {turn.handle}")
    return card.but(actions=(*card.actions, now), footer="Send it now with `!now`")


def _describe(step: Step) -> str:
    return f"{_DOING.get(step.kind, 'Using')} {code(step.target, 100)}"


def _mark(step: Step) -> str:
    return "…" if step.state == "running" else "✗" if step.state == "failed" or is_failure(step) else "✓"


def _failure(step: Step) -> str:
    how = "was cut short" if step.exit_code is None else f"failed (exit {step.exit_code})"
    return f"⚠️ {code(step.target, 100)} {how}"
