"""How a request looks, open and settled."""

from collections.abc import Iterator

from gateway.contracts.cards import Action, Card, File
from gateway.contracts.requests import Ask, Question
from gateway.sessions.requests.request import Request
from gateway.toolkit.markdown import code, escape, fence, paragraphs, plain, shorten
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import dotted

LONGEST_INLINE_DIFF = 2500
MAX_OPTION_BUTTONS = 20


def request_card(request: Request) -> Card:
    ask = request.ask
    if request.outcome:
        return Card(kind="request", text="\n".join([request.outcome.summary, *_record(request)]))
    if ask.kind == "question":
        return _question_card(request)
    if ask.kind == "confirmation":
        return Card(
            kind="request",
            live=True,
            text=f"❔ {ask.title}",
            footer=dotted("Reply `yes` or `no`", request.code),
            actions=(
                Action(label="Confirm", command=f"allow {request.id}", style="primary"),
                Action(label="Cancel", command=f"deny {request.id}"),
            ),
        )
    return _permission_card(request)


def headline(ask: Ask) -> str:
    """One line of Markdown, for lists and reminders. Mask `ask` first."""
    if ask.kind == "question":
        return plain(ask.questions[0].text, 120)
    return " ".join([shorten(ask.title.partition("\n")[0], 160), *(code(target, 160) for target in ask.targets[:2])])


def how_to_answer(request: Request) -> str:
    """What to type once a bare reply no longer reaches it."""
    if request.ask.kind == "question":
        return f"`!answer {request.code} TEXT`"
    return f"`!allow {request.code}` or `!deny {request.code}`"


def headline_is_whole(ask: Ask) -> bool:
    shown = (ask.title, *ask.targets)
    return not ask.diff and len(ask.targets) <= 2 and all(shorten(text, 160) == text for text in shown)


def _permission_card(request: Request) -> Card:
    ask = request.ask
    blocks = [f"🔐 **May {'a sub-agent' if ask.by_subagent else 'the agent'} {ask.title}?**", *_targets(ask)]
    files: tuple[File, ...] = ()
    if len(ask.diff) > LONGEST_INLINE_DIFF:
        blocks.append("The change is attached.")
        files = (File(name="change.diff", mime="text/plain", content=ask.diff.encode()),)
    elif ask.diff:
        blocks.append(fence(ask.diff, "diff"))
    for_session = [Action(label="Allow for session", command=f"allow {request.id} session")] if request.session else []
    return Card(
        kind="request",
        live=True,
        text="\n".join(blocks),
        files=files,
        footer=dotted(f"Reply `yes`, `no`{', `!allow session`' if for_session else ''} or `!deny why`", request.code),
        actions=(
            Action(label="Allow", command=f"allow {request.id}", style="primary"),
            *for_session,
            Action(label="Deny", command=f"deny {request.id}", style="danger"),
        ),
    )


def _targets(ask: Ask) -> list[str]:
    return [fence("\n".join(ask.targets))] if ask.targets else []


def _question_card(request: Request) -> Card:
    questions, current = request.ask.questions, len(request.answers)
    blocks = []
    for index, question in enumerate(questions):
        position = f"({index + 1}/{len(questions)}) " if len(questions) > 1 else ""
        if index < current:
            blocks.append(f"✅ {position}{_answered(question, request.answers[index])}")
            continue
        several = " (choose any)" if question.multiple else ""
        blocks.append(f"{'❓' if index == current else 'Then:'} {position}**{plain(question.text, 3000)}**{several}")
        blocks.append("\n".join(_options(question)))

    question = questions[current]
    numbers = "numbers such as `1,2`" if question.multiple else "a number"
    hint = f"Reply with {numbers}, or `!answer your words`" if question.options else "Reply `!answer your words`"
    if len(question.options) == 1:
        hint = "Reply `yes`, or `!answer your words`"
    return Card(
        kind="request",
        live=True,
        text=paragraphs(*blocks),
        footer=dotted(hint, request.code),
        actions=tuple(_question_actions(request, question)),
    )


def _options(question: Question) -> Iterator[str]:
    for number, option in enumerate(question.options, 1):
        yield f"{number}. {plain(option.label)}" + (f": {plain(option.description, 400)}" if option.description else "")


def _question_actions(request: Request, question: Question) -> Iterator[Action]:
    # Naming the question keeps a double press from answering the next one.
    answer = f"answer {request.id}.{len(request.answers)}"
    for number, option in enumerate(question.options[:MAX_OPTION_BUTTONS], 1):
        tick = "✓ " if number in request.ticked else ""
        yield Action(label=shorten(tick + option.label, 60), command=f"{answer}.{number}")
    if question.multiple and question.options:
        yield Action(label="Done", command=f"{answer}.done", style="primary")
    yield Action(label="Other…" if question.options else "Answer…", command=answer, asks=shorten(question.text, 140))


def _record(request: Request) -> list[str]:
    """What was decided on, so that the settled message still makes sense by itself."""
    ask, decision = request.ask, request.outcome and request.outcome.decision
    if ask.kind == "confirmation":
        return ["", ask.title]
    if ask.kind == "permission":
        return _targets(ask)
    answers = [*(decision.answers if decision else ()), *[()] * len(ask.questions)]
    return [f"- {_answered(question, answer)}" for question, answer in zip(ask.questions, answers, strict=False)]


def _answered(question: Question, answer: tuple[str, ...]) -> str:
    chosen = escape(" ".join(", ".join(answer).split()))
    return plain(question.text, 3000) + (f" **{chosen}**" if chosen else "")


def quick_answers(mask: Masker, request: Request) -> tuple[Action, ...]:
    """The buttons beside a request's one line. Nothing is allowed from a line that does not show all of it."""
    ask = mask(request.ask)
    if ask.kind == "question" or headline_is_whole(ask):
        return request_card(request.but(ask=ask)).actions
    return (Action(label="Show in full", command=f"inbox {request.id}", style="primary"),)
