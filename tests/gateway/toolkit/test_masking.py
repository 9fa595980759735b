import logging

import pytest
import structlog

from gateway.config.logs import configure_logs
from gateway.contracts.cards import Card, File, Row
from gateway.toolkit.masking import Masker

FILLER = "a1B2" * 20
KEY = ["-----BEGIN RSA PRIVATE KEY-----", "MIIEowIBAAKCAQEA+/x", "c2VjcmV0Ym9keQ==", "-----END RSA PRIVATE KEY-----"]
PREFIXES = ["xoxb-", "xoxe.xoxp-", "xapp-", "ghp_", "github_pat_", "glpat-", "sk-", "sk-ant-api03-", "sk_live_", "EAA"]


@pytest.mark.parametrize(
    "token",
    [
        *(prefix + FILLER for prefix in [*PREFIXES, "hf_", "pypi-Ag", "pbt_"]),
        "AKIA" + FILLER[:16].upper(),
        "AIza" + FILLER[:35],
        "npm_" + FILLER[:36],
        f"eyJ{FILLER}.eyJ{FILLER}.{FILLER}",
    ],
    ids=lambda token: token[:8],
)
def test_well_known_tokens_are_masked_whole(token):
    assert Masker()(f'TOKEN="{token}" and `{token}`.') == 'TOKEN="[secret]" and `[secret]`.'


@pytest.mark.parametrize("joint", ["\n", "\r\n", "\\n", "\n+", "\n-", "\n> "], ids=repr)
def test_a_private_key_is_masked_also_in_json_a_diff_or_a_quote(joint):
    assert Masker()(f"Before {joint.join(KEY)} after") == "Before [secret] after"


def test_a_private_key_that_was_cut_off_is_masked():
    assert Masker()("\n".join(KEY[:2])) == "[secret]"


@pytest.mark.parametrize(
    ("url", "masked"),
    [
        ("postgres://app:hunter2@db:5432/x", "postgres://app:[secret]@db:5432/x"),
        ("redis://:p@ss:word@cache", "redis://:[secret]@cache"),
    ],
)
def test_a_password_in_a_url_is_masked(url, masked):
    assert Masker()(url) == masked


@pytest.mark.parametrize(
    "text",
    [
        "risk-assessment-for-the-2026-release and sk-learn-is-a-library-for-python",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "https://example.com:8443/@scope/package and git@github.com:a/b.git",
        '{"url":"http://localhost:3000","email":"sam@example.com"}',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Masker(["and", ""])(text) == text


def test_a_secret_that_holds_another_is_masked_whole():
    assert Masker(["hunter2", "hunter2-and-more"])("hunter2-and-more hunter2") == "[secret] [secret]"


def test_every_part_of_a_card_is_masked_but_a_binary_file_is_not_touched():
    def card(secret):
        files = (
            File(name=secret, mime="text/plain", content=secret.encode()),
            File(name="a.png", mime="image/png", content=b"\x89PNG\xff"),
        )
        return Card(text=secret, footer=secret, rows=(Row(text="", rows=(Row(text=secret),)),), files=files)

    assert Masker(["hunter2"])(card("hunter2")) == card("[secret]")


def test_a_password_that_is_an_ordinary_word_breaks_no_card():
    mask = Masker(["answer", "secret"])
    assert mask(mask(Card(kind="answer", text="the answer"))) == Card(kind="answer", text="the [secret]")


def test_our_logs_and_those_of_libraries_are_masked(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logs(Masker(["hunter2"]))
    try:
        structlog.get_logger().error("failed", exc_info=ValueError("with hunter2"))
        logging.getLogger("library").warning("sent %s", "hunter2")
    finally:
        structlog.reset_defaults()

    ours, theirs = capsys.readouterr().err.splitlines()
    assert "with [secret]" in ours
    assert "sent [secret]" in theirs


def test_secrets_are_masked_inside_lists_and_tables():
    assert Masker(["hunter22"])({"lines": ["a hunter22"]}) == {"lines": ["a [secret]"]}
