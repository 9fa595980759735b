"""What a typed reply or a button means for a request."""

import re
from collections.abc import Collection

from gateway.contracts.errors import Refused
from gateway.contracts.requests import Ask, Question
from gateway.sessions.requests.request import Request
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import count, straighten, unquote

_YES = {"yes", "y", "👍"}
_NO = {"no", "n", "👎"}
_ACCEPTING_BUTTONS, _REFUSING_BUTTONS = {"allow", "confirm"}, {"deny", "cancel"}
_NUMBERS = re.compile(r"[0-9]{1,3}(?:(?:[\s,&+]|and)+[0-9]{1,3})*\.?", re.IGNORECASE)
_NEXT_QUESTION = re.compile(r"(?<!\s)\s*[;\n]\s*|;\s*")
_AND = re.compile(r",?\s(?:and|&|\+)\s|,", re.IGNORECASE)
_DECORATION = " .!\ufe0f🏻🏼🏽🏾🏿"


def as_command(request: Request, text: str) -> str | None:
    """The command that a bare `yes`, `no` or option stands for; None if the text is an ordinary prompt."""
    word = _bare(text)
    if request.ask.kind != "question":
        if word in _YES | _ACCEPTING_BUTTONS:
            return f"allow {request.id}"
        return f"deny {request.id}" if word in _NO | _REFUSING_BUTTONS else None
    labels = {_bare(option.label) for question in request.ask.questions for option in question.options}

    def chooses(piece: str) -> bool:
        return piece in _YES | _NO | labels or bool(_listed(piece, labels) or _NUMBERS.fullmatch(piece))

    if word and all(map(chooses, _NEXT_QUESTION.split(word))):
        return f"answer {request.id} {text.strip().strip(_DECORATION)}"
    return None


def is_yes_or_no(text: str) -> bool:
    return _bare(text) in _YES | _NO | _ACCEPTING_BUTTONS | _REFUSING_BUTTONS


def is_numbers(text: str) -> bool:
    return all(map(_NUMBERS.fullmatch, _NEXT_QUESTION.split(_bare(text))))


def answer_in_words(request: Request, text: str, *, one: bool = False) -> Request:
    """Answer the next question, or several separated by `;` or new lines.

    With `one` it is all the person's own words, as under Other…, where a number is not an option's.
    """
    open_questions = request.ask.questions[len(request.answers) :]
    pieces = [text] if one or len(open_questions) == 1 else list(filter(None, _NEXT_QUESTION.split(text)))
    if not text.strip() or not pieces:
        raise Refused("Add your answer: `!answer 1` or `!answer your words`.")
    if len(pieces) > len(open_questions):
        raise Refused(f"That is {count(len(pieces), 'answer')} for {len(open_questions)} questions. Give one each.")
    first, *others = map(_as_written if one else _read, open_questions, pieces)
    ticked = (_label(open_questions[0], number) for number in request.ticked)
    return request.but(answers=(*request.answers, tuple(dict.fromkeys((*ticked, *first))), *others), ticked=())


def press_option(request: Request, option: str) -> Request:
    """A button under the next question: an option's number, or `done`."""
    question = request.ask.questions[len(request.answers)]
    if option == "done" and not request.ticked:
        raise Refused("Choose at least one option, then press Done.")
    if option != "done" and question.multiple:
        _label(question, int(option))
        return request.but(ticked=tuple(sorted(set(request.ticked) ^ {int(option)})))
    numbers = request.ticked if option == "done" else (int(option),)
    return request.but(answers=(*request.answers, tuple(_label(question, n) for n in numbers)), ticked=())


def past_tense(ask: Ask, accepted: bool) -> str:
    verbs = {
        "permission": ("✅ Allowed", "🚫 Denied"),
        "confirmation": ("✅ Confirmed", "🚫 Cancelled"),
        "question": ("✅ Answered", "🚫 Dismissed"),
    }
    return verbs[ask.kind][0 if accepted else 1]


def _bare(text: str) -> str:
    return text.strip().rstrip(_DECORATION).lower()


def _listed(text: str, labels: Collection[str]) -> list[str]:
    """The labels, if the text only lists some. Commas alone come first, since a label can have an "and" in it."""
    readings = ([_bare(name) for name in names] for names in (text.split(","), _AND.split(text)))
    return next((names for names in readings if all(name in labels for name in names)), [])


def _as_written(question: Question, text: str) -> tuple[str, ...]:
    named = (option.label for option in question.options if _bare(option.label) == _bare(text))
    return (next(named, text.strip()),)


def _read(question: Question, text: str) -> tuple[str, ...]:
    typed = unquote(text)
    labels = {_bare(option.label): option.label for option in question.options}
    # Among options that are amounts, quotes tell an amount from an option's number.
    is_amount = typed != straighten(text) and any(label[:1].isdigit() for label in labels)
    if question.options and _NUMBERS.fullmatch(typed) and not is_amount:
        return _numbered(question, typed)
    if _bare(typed) in labels:
        return (labels[_bare(typed)],)
    if question.multiple and (named := _listed(typed, labels)):
        return tuple(labels[name] for name in named)
    return (typed if _NUMBERS.fullmatch(typed) else text.strip(),)


def _numbered(question: Question, typed: str) -> tuple[str, ...]:
    numbers = list(dict.fromkeys(re.findall("[0-9]+", typed)))
    if len(numbers) > 1 and not question.multiple:
        raise Refused("This question takes one option. Choose one with `!answer 1`.")
    labels = [option.label for option in question.options]
    if not all(number in labels for number in numbers):
        return tuple(_label(question, int(number)) for number in numbers)
    # The options are themselves numbers, such as ports.
    if all(1 <= int(number) <= len(labels) for number in numbers):
        placed = [labels[int(number) - 1] for number in numbers]
        if set(placed) != set(numbers):
            written, counted = (code(f'!answer "{", ".join(each)}"') for each in (numbers, placed))
            raise Refused(f"That is both an option and the number of another. Use {written} or {counted}.")
    return tuple(numbers)


def _label(question: Question, number: int) -> str:
    if not 1 <= number <= len(question.options):
        raise Refused(f"There is no option {number}. Use `!answer` with a number from 1 to {len(question.options)}.")
    return question.options[number - 1].label
