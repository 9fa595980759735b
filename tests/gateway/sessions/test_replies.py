import pytest

from gateway.contracts.errors import Refused
from gateway.contracts.requests import Ask, Option, Question
from gateway.sessions.requests.replies import answer_in_words, as_command, press_option
from gateway.sessions.requests.request import Request


def question(*labels, multiple=False):
    return Question(text="Which?", options=tuple(Option(label=label) for label in labels), multiple=multiple)


def request(*questions):
    ask = Ask(id="1", kind="question" if questions else "permission", questions=questions)
    return Request(id="ID", code="A1", source="test", ask=ask, at=0)


DATABASE, CHECKS = question("SQLite", "Postgres"), question("lint", "types", "tests", multiple=True)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        *((text, "allow ID") for text in ("yes", " Yes! ", "Y", "YES.", "👍", "👍🏽", "Allow")),
        *((text, "deny ID") for text in ("no", "N.", "👎", "Deny.")),
        *((text, None) for text in ("yes, but keep the logs", "no idea", "yes?", "ok", "1", "", "!allow")),
    ],
)
def test_only_a_bare_yes_or_no_answers_a_permission(text, command):
    assert as_command(request(), text) == command


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        *(
            (text, True)
            for text in (
                "2",
                "2.",
                "postgres",
                "1; 1, 3",
                "SQLite\n2 and 3",
                "sqlite; lint, tests",
                "1; lint and tests",
            )
        ),
        *((text, False) for text in ("2 more things", "use postgres please", "2026", "")),
    ],
)
def test_only_bare_options_answer_a_question(text, answers):
    assert bool(as_command(request(DATABASE, CHECKS), text)) == answers


@pytest.mark.parametrize(
    ("asked", "text", "answer"),
    [
        (DATABASE, "2", ("Postgres",)),
        (DATABASE, "“2”", ("Postgres",)),
        (DATABASE, "“postgres”", ("Postgres",)),
        (DATABASE, "Neither; it’s 2 small", ("Neither; it’s 2 small",)),
        (CHECKS, "3 and 1, 3", ("tests", "lint")),
        (CHECKS, "Tests, lint", ("tests", "lint")),
        (CHECKS, "lint, types, and tests", ("lint", "types", "tests")),
        (question("Build and test", "Ship", multiple=True), "ship, build and test", ("Ship", "Build and test")),
        (question("443", "80"), "80", ("80",)),
        (question("443", "80"), "1", ("443",)),
        (question("Keep it.", "Drop it."), "drop it", ("Drop it.",)),
        (question(), "3", ("3",)),
    ],
)
def test_an_answer_is_numbers_labels_or_free_text(asked, text, answer):
    assert answer_in_words(request(asked), text).answers == (answer,)


def test_several_questions_are_answered_at_once_or_in_turn():
    both = request(DATABASE, CHECKS)
    assert answer_in_words(both, "2; 1,2") == answer_in_words(answer_in_words(both, "2"), "1 2")
    assert answer_in_words(both, "a; b", one=True).answers == (("a; b",),)


@pytest.mark.parametrize(
    ("text", "advice"),
    [("3", "no option 3"), ("0", "no option 0"), ("1,2", "takes one option"), ("1;2;3", "3 answers"), (";", "Add")],
)
def test_an_answer_that_does_not_fit_is_refused(text, advice):
    with pytest.raises(Refused, match=advice):
        answer_in_words(request(DATABASE, CHECKS), text)


def test_buttons_tick_and_untick_until_done():
    asked = request(CHECKS)
    with pytest.raises(Refused, match="at least one"):
        press_option(asked, "done")
    for option in ("3", "2", "1", "2", "done"):
        asked = press_option(asked, option)
    assert (asked.answers, asked.ticked) == ((("lint", "tests"),), ())


RETRIES = question("1", "5", "10", multiple=True)


@pytest.mark.parametrize(("text", "answer"), [("2", ("10", "2")), ("1, 3", ("10", "1, 3")), ("10", ("10",))])
def test_words_under_other_are_sent_as_written_beside_what_is_ticked(text, answer):
    assert answer_in_words(press_option(request(RETRIES), "3"), text, one=True).answers == (answer,)


@pytest.mark.parametrize(
    ("text", "answer"), [("2", ("10", "5")), ("“2”", ("10", "2")), ("1 and 5", ("10", "1", "5")), ("x", ("10", "x"))]
)
def test_a_typed_answer_keeps_what_is_ticked(text, answer):
    assert answer_in_words(press_option(request(RETRIES), "3"), text).answers == (answer,)


def test_a_number_that_could_mean_two_options_is_refused_with_a_way_to_say_each():
    workers = request(question("2", "4", "8"))
    with pytest.raises(Refused, match='`!answer "2"` or `!answer "4"`'):
        answer_in_words(workers, "2")
    assert [answer_in_words(workers, text).answers for text in ('"2"', '"4"')] == [(("2",),), (("4",),)]
