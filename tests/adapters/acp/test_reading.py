"""Reading what agents say: errors, forms, requests and costs."""

from datetime import datetime

import pytest

from adapters.acp import troubles
from adapters.acp.calls import ToolCall
from adapters.acp.forms import Form
from adapters.acp.meter import Meter
from gateway.contracts.events import Tokens
from gateway.sessions.requests.approvals import Rule, covers, fingerprint

NOON = datetime(2027, 1, 1, 12).timestamp()


def internal(message, **data):
    return {"code": -32603, "message": "Internal error", "data": {"message": message, **data}}


@pytest.mark.parametrize(
    ("error", "ends_at"),
    [
        ({"code": -32003, "message": "Over", "data": {"resetsAt": "2027-01-01T17:00:00.000Z"}}, 1798822800),
        ({"code": 429, "message": "Your quota will reset after 1h2m3s."}, NOON + 3723),
        (internal("Rate limit reached. Try again in 2 days 3 hours."), NOON + 51 * 3600),
        (internal("Rate limit reached. Try again in 20ms."), 0),
        (internal("Try again at 4:10 PM.", codexErrorInfo="usageLimitExceeded"), NOON + 251 * 60),
        (internal("Usage limit. Try again at Jan 2nd, 2027 12:00 PM."), NOON + 86_460),
        ({"code": -32603, "message": "Internal error: Credit balance is too low"}, 0),
        ({"code": -32603, "message": "Rejected", "data": {"errorKind": "rate_limit"}}, 0),
    ],
)
def test_a_limit_and_its_end(error, ends_at):
    assert troubles.limit_in(error, NOON).ends_at == ends_at


@pytest.mark.parametrize("words", ["Disk quota exceeded", "Prompt is too long: 429000 tokens", "No such tool"])
def test_other_errors_are_neither_a_limit_nor_the_login(words):
    assert not troubles.limit_in(internal(words), NOON) and not troubles.is_about_the_login(internal(words))


def test_a_subscription_that_cannot_be_renewed_is_an_expired_login():
    assert troubles.is_about_the_login(internal("Your refresh token has expired. Please sign in again."))


def test_a_form_is_filled_in_by_type_and_an_answer_that_does_not_fit_is_noticed():
    fields = {
        "count": {"type": "integer", "title": "How many?"},
        "sure": {"type": "boolean", "title": "Sure?"},
        "checks": {"type": "array", "title": "Which?", "items": {"anyOf": [{"const": "l", "title": "Lint"}]}},
        "checks_custom": {"type": "string"},
    }
    form = Form({"message": "Please answer.", "requestedSchema": {"properties": fields}})
    assert [(each.text, len(each.options), each.multiple) for each in form.ask("id").questions] == [
        ("How many?", 0, False),
        ("Sure?", 2, False),
        ("Which?", 1, True),
    ]
    filled = form.filled([(" 3",), ("no",), ("Lint", "fuzz")])
    assert filled == {"count": 3, "sure": False, "checks": ["l"], "checks_custom": "fuzz"}
    for answers in ([("three",), ("No",), ("Lint",)], [("3",), ("perhaps",), ("Lint",)]):
        with pytest.raises(ValueError):
            form.filled(answers)


def asked(id="call", **fields):
    (call := ToolCall(id, "/work")).update(fields)
    return call.permission("id", titles_commands=False)


def test_a_permission_shows_all_that_it_allows():
    command = asked(kind="execute", title="Run", rawInput={"command": ["rm", "a b"], "cwd": "/etc"})
    assert (command.title, command.targets) == ("run this command in `/etc`", ("rm 'a b'",))
    assert not covers([Rule(agent="", folder="", tool="shell", pattern="rm *", by="")], command)
    push = asked(kind="execute", title="Run", rawInput={"command": "git", "args": ["push"]})
    assert (push.tool, push.targets) == ("execute", ("Run", "command: git", 'args: ["push"]'))
    diff = {"type": "diff", "path": "/work/a", "oldText": "x", "newText": ""}
    assert (
        asked(kind="edit", content=[diff], rawInput={"replace_all": True}).title
        == "make this change everywhere in this file"
    )
    assert asked(kind="edit", content=[diff | {"_meta": {"kind": "delete"}}]).title == "delete this file"
    assert asked(kind="delete", locations=[{"path": "/work/../etc/x"}]).targets == ("/etc/x",)
    assert asked(title="Send", name="mail", rawInput={"to": "ann", "cc": []}).targets == ("Send", "to: ann", "cc: []")


@pytest.mark.parametrize("fields", [{"kind": "execute"}, {"kind": "edit"}, {"rawInput": {}}])
def test_two_calls_that_say_too_little_are_never_taken_for_the_same(fields):
    assert fingerprint(asked("one", title="Run", **fields)) != fingerprint(asked("two", title="Run", **fields))


@pytest.mark.parametrize(
    ("before", "currency", "dollars"), [(0.5, "USD", 0.25), (2, "USD", 0.75), (None, "USD", 0), (0.5, "EUR", 0)]
)
def test_a_turn_costs_what_the_total_grew_by_and_else_its_tokens_count(before, currency, dollars):
    (meter := Meter(before, 0)).feed({"used": 900, "cost": {"amount": 0.75, "currency": currency}})
    meter.settle({"inputTokens": 800, "outputTokens": 60, "totalTokens": 900})
    assert (meter.dollars, meter.unpriced) == (dollars, Tokens() if dollars else Tokens(input=800, output=100))
