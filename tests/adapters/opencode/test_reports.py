"""Which of the texts in a turn's stored messages are its answer."""

import pytest

from adapters.opencode import transcript
from gateway.contracts.agent import Prompt

REPORT = (
    "## Findings\n" + "- The cache is rebuilt on each request, which explains the slow page.\n" * 7 + "That is all."
)
BRIEF = "Fixed add(); the tests pass."
THINKING = "The operator looks wrong, so the test must be right after all. " * 4 + "I will run it again."
ANSWER = "Fixed add() in calc.py. The test passes now."


def message(text, tool=None, **info):
    parts = [{"type": "text", "text": text}, *([{"type": "tool", "tool": tool, "state": {}}] if tool else [])]
    finish = "tool-calls" if tool else "stop"
    return {"info": {"role": "assistant", "time": {"completed": 1}, "finish": finish} | info, "parts": parts}


def answer_of(*messages):
    prompt = message("A long prompt. " * 50, role="user", finish=None)
    return transcript.ending([prompt, message("I will look first.", "read"), *messages], Prompt(id="p", at=0)).answer


@pytest.mark.parametrize("last_words", ["", "See above.", "Done!", "Siehe oben."])
@pytest.mark.parametrize("tool", ["todowrite", "bash"])
def test_a_report_before_the_last_tool_call_arrives(tool, last_words):
    assert answer_of(message(REPORT, tool), message(last_words)) == f"{REPORT}\n\n{last_words}".strip()


@pytest.mark.parametrize("last_words", ["", "My summary is above."])
@pytest.mark.parametrize(
    ("report", "after"),
    [
        (BRIEF, []),
        (REPORT, [message("Now to commit.", "bash"), message("", "bash"), message("Ticking off.", "todowrite")]),
    ],
)
def test_last_words_that_say_nothing_bring_a_brief_or_earlier_report(report, after, last_words):
    assert answer_of(message(report, "todowrite"), *after, message(last_words)) == f"{report}\n\n{last_words}".strip()


@pytest.mark.parametrize(
    ("earlier", "last_words"),
    [
        ([message("Now I will mark the list as complete.", "todowrite")], "Done."),
        ([message(THINKING, "bash")], ANSWER),
        ([message(REPORT, "edit"), message("", "bash")], ANSWER),
        ([message(THINKING, "todowrite")], REPORT),
        ([message("Running the tests.", "bash")], ""),
        ([message("Running the tests.", "bash")], "Coverage is above 90%."),
        ([message(REPORT, summary=True)], ""),
    ],
)
def test_narration_stays_out(earlier, last_words):
    assert answer_of(*earlier, message(last_words)) == last_words


def test_a_report_outlives_a_failure_of_the_last_model_call():
    failure = message("", error={"name": "APIError"}, finish=None)
    assert answer_of(message(REPORT, "todowrite"), failure) == REPORT
    assert answer_of(message(THINKING, "bash"), failure) == ""
