"""What a typed reply or a button means for a request."""

import re
from collections.abc import Collection

from gateway.contracts.errors import Refused
from gateway.contracts.requests import Ask, Question
from gateway.sessions.requests.request import Request
from gateway.sessions.requests.yes_no import ONLY_NODS, option_for, plain_words, yes_or_no
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import count, straighten, unquote

_ACCEPTING_BUTTONS, _REFUSING_BUTTONS = {"allow", "confirm", "approve"}, {"deny", "cancel"}
_NUMBERS = re.compile(r"[0-9]{1,3}(?:(?:[\s,&+]|and)+[0-9]{1,3})*\.?", re.IGNORECASE)
_NEXT_QUESTION = re.compile(r"(?<!\s)\s*[;\n]\s*|;\s*")
_AND = re.compile(r",?\s(?:and|&|\+)\s|,", re.IGNORECASE)
_DECORATION = " .!\ufe0f🏻🏼🏽🏾🏿"


def as_command(request: Request, text: str) -> str | None:
    """The command that a bare `yes`, `no` or option stands for; None if the text is an ordinary prompt."""
    word, is_yes = _bare(text), yes_or_no(text)
    if request.ask.kind == "permission" and plain_words(text) in ONLY_NODS:
        return None
    if request.ask.kind != "question":
        if is_yes or word in _ACCEPTING_BUTTONS:
            return f"allow {request.id}"
        return f"deny {request.id}" if is_yes is False or word in _REFUSING_BUTTONS else None
    if is_yes is False and _turns_down_the_only_option(request, word):
        return f"deny {request.id}"
    labels = {_bare(option.label) for question in request.ask.questions for option in question.options}

    def chooses(piece: str) -> bool:
        is_named = piece in labels or yes_or_no(piece) is not None
        return is_named or bool(_listed(piece, labels) or _NUMBERS.fullmatch(piece))

    if word and all(map(chooses, _NEXT_QUESTION.split(word))):
        return f"answer {request.id} {text.strip().strip(_DECORATION)}"
    return None


def is_yes_or_no(text: str) -> bool:
    return yes_or_no(text) is not None or _bare(text) in _ACCEPTING_BUTTONS | _REFUSING_BUTTONS


def takes_yes_or_no(request: Request) -> bool:
    if request.ask.kind != "question":
        return True
    return len(request.ask.questions) == 1 and option_for(request.ask.questions[0], True) is not None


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
    pieces = [_for_yes_or_no(request, *each) for each in zip(open_questions, pieces, strict=False)]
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


def _turns_down_the_only_option(request: Request, word: str) -> bool:
    """An agent is given the word instead, since it reads that, and a dismissal would end its turn."""
    questions = request.ask.questions
    if request.session or len(questions) != 1 or len(questions[0].options) != 1:
        return False
    return not option_for(questions[0], False) and _bare(questions[0].options[0].label) != word


def _for_yes_or_no(request: Request, question: Question, text: str) -> str:
    """The option that it stands for, or else the text as it is."""
    is_yes, labels = yes_or_no(text), [option.label for option in question.options]
    if is_yes is None or not labels or _bare(text) in map(_bare, labels):
        return text
    if label := option_for(question, is_yes):
        return label
    if request.session:  # an agent can tell what is meant
        return text
    raise Refused(
        f"That does not say which option. Use `!answer {request.code} NUMBER`, or `!deny {request.code}` for none."
    )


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
