"""The ways in which providers say that a quota is used up, or a login is over."""

import pytest

from adapters.opencode import limits, wire
from adapters.opencode.logins import how_to_renew
from adapters.opencode.settings import OpenCodeSettings

FAILED_AT = 1_800_000_000


def failed(name="APIError", message="No", **data):
    info = {"providerID": "acme", "modelID": "big", "time": {"created": 0, "completed": FAILED_AT * 1000}}
    return {"info": info | {"error": {"name": name, "data": {"message": message, **data}}}, "parts": []}


@pytest.mark.parametrize(
    ("data", "seconds"),
    [
        ({"responseHeaders": {"retry-after": "90"}}, 90),
        ({"responseHeaders": {"retry-after-ms": "1500", "retry-after": "2"}}, 1.5),
        ({"responseHeaders": {"Retry-After": "Fri, 15 Jan 2027 09:00:00 GMT"}}, 3600),
        ({"responseBody": f'{{"error": {{"resets_at": {FAILED_AT + 7}}}}}'}, 7),
        ({"responseBody": '{"error": {"details": [{"retryDelay": "41s"}]}}'}, 41),
        ({"responseHeaders": {"retry-after": "soon"}, "responseBody": "[]"}, None),
    ],
)
def test_when_a_limit_ends(data, seconds):
    limit = limits.given_up_on([failed(statusCode=429, **data)])
    assert (limit.model, limit.ends_at) == ("acme/big", FAILED_AT + seconds if seconds else 0)


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        (failed(statusCode=402), "limit"),
        (failed(statusCode=400, message="Your credit balance is too low"), "limit"),
        (failed(statusCode=403, message="Monthly quota exceeded"), "limit"),
        (failed(message="Quota exceeded. Check your plan and billing details."), "limit"),
        (failed(statusCode=401), "login"),
        (failed("ProviderAuthError"), "login"),
        (failed("UnknownError", "Error: Token refresh failed: 400\n  at refresh"), "login"),
        (failed("UnknownError", "Disk quota exceeded"), "other"),
        (failed(statusCode=500), "other"),
        (failed(statusCode=400), "other"),
    ],
)
def test_what_an_error_is(message, kind):
    said = wire.explain(message["info"]["error"])
    assert (bool(limits.given_up_on([message])), wire.LOG_IN in said) == (kind == "limit", kind == "login")


def test_the_command_that_renews_a_login_is_that_of_the_program_that_runs():
    assert "`kilo auth login`" in how_to_renew(OpenCodeSettings(command="kilo"))
    assert "/.bin/opencode auth login`" in how_to_renew(OpenCodeSettings())


def test_a_fallback_names_its_provider():
    assert OpenCodeSettings(fallback="a/b, c/d/e").fallback == ("a/b", "c/d/e")
    with pytest.raises(ValueError, match="provider/model"):
        OpenCodeSettings(fallback=["sonnet"])
