"""No secret is left, wherever it stands, and nothing else is touched."""

import json
import string
from urllib.parse import quote

import pytest

from gateway.toolkit.markdown import escape
from gateway.toolkit.masking import MASK, Masker
from tests.fuzz.texts import MARKS, jumble, seeded

PREFIXES = ["xoxb-", "xapp-", "ghp_", "github_pat_", "glpat-", "sk-", "sk-proj-", "sk_live_", "EAA", "hf_", "pbt_"]
BEFORE = [*" \n=\"'`(_-/:", "\\n", "\\t", "%3D", "\x1b[32m", "\x1b[m", "\x1b[1;4m", "sk-" * 99, "eyJ-" * 9, f"{MASK}"]
NOISE = [*MARKS, "\n", "sk-", "eyJ", "://", "@", "-----", "-----END ", MASK, "[secret", "word "]


def letters(chance, length, alphabet=string.ascii_letters + string.digits):
    return "".join(chance.choices(alphabet, k=length))


def shaped(chance, body):
    begin, end = (f"-----{word} {chance.choice(['RSA ', 'OPENSSH ', ''])}PRIVATE KEY-----" for word in ("BEGIN", "END"))
    joint = chance.choice(["\n", "\\n", "\n+", "\n-", "\n> "])
    return chance.choice(
        [
            *(prefix + body for prefix in PREFIXES),
            f"eyJ{body}.eyJ{body}.{body}",
            f"postgres://app:{body * chance.choice([1, 5])}@db",
            joint.join([begin, *[body] * chance.choice([2, 200]), end]),
            joint.join([begin, "Proc-Type: 4,ENCRYPTED", body, body]),
        ]
    )


def test_nothing_is_left_of_a_well_known_token():
    for chance in seeded(1500):
        body = letters(chance, 63) + "7"
        text = f"{jumble(chance, NOISE, 6)}{chance.choice(BEFORE)}{shaped(chance, body)} {jumble(chance, NOISE, 6)}"
        masked = Masker()(text)
        assert body[:8] not in masked and body[-8:] not in masked, text


def test_nothing_is_left_of_ours_even_where_they_overlap():
    for chance in seeded(1500):
        whole = letters(chance, 14, "ЖЯЮ")
        mask = Masker([whole[:9], whole[5:], "secret"])
        noise = [jumble(chance, NOISE[: len(MARKS) + 1], 6) for _ in range(2)]
        assert mask(mask(whole.join(noise))) == MASK.join(noise), (whole, noise)


@pytest.mark.parametrize("written", [escape, lambda text: json.dumps(text)[1:-1], lambda text: quote(text, safe="")])
def test_one_of_ours_is_masked_when_it_has_been_escaped(written):
    password = 'p*ss"wörd/1'
    assert Masker([password])(f"is {written(password)}.") == f"is {MASK}."


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_a_text_file_is_masked_in_other_encodings_too(encoding):
    assert Masker(["hunter2"])("café hunter2".encode(encoding)) == f"café {MASK}".encode(encoding)


def test_text_without_a_secret_is_unchanged():
    for chance in seeded(500):
        text = jumble(chance, [piece for piece in NOISE if piece != "://"], 30)
        assert "0" in text or Masker(["hunter2"])(text) == text
