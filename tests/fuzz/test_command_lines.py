"""Reading what people type as a command, and what agents ask to run in a shell."""

import shlex

from gateway.toolkit import shell
from gateway.toolkit.commands import parse_command
from gateway.toolkit.wording import arguments, first_argument, first_word, pairing_code_in
from tests.fuzz.texts import jumble, seeded

WORD = "Ж"
TYPED = [*"!！`\"'“”‘’„—–-:.,? \n\t\u00a0\u2028\x00İ", "--", "pair", "stop", "a/b", WORD, WORD, f" {WORD} "]
SHELL = [*"'\"\\;&|<>()`$#{}*= \t\n", "&&", "||", "2>&1", ">/dev/null", "ls", "rm", " a "]


def test_arguments_lose_no_word():
    for chance in seeded(2000):
        text = jumble(chance, TYPED, 12)
        for pieces in (arguments(text), first_argument(text), first_word(text)):
            assert "".join(pieces).upper().count(WORD) == text.count(WORD), text
        assert text.rstrip().endswith(first_argument(text)[1])


def test_a_command_hands_on_its_text_as_typed():
    for chance in seeded(2000):
        text = jumble(chance, TYPED, 12)
        lead, tick = chance.choice(["!", " ! ", "！"]), chance.choice(["", "`"])
        assert parse_command(f"{tick}{lead.lstrip() if tick else lead}To: {text}{tick}") == ("to", text.strip()), text


def test_any_text_is_a_command_only_if_it_starts_like_one():
    for chance in seeded(2000):
        text = jumble(chance, TYPED, 8)
        if parsed := parse_command(text):
            assert text.strip().lstrip("`")[0] in "!！" and "".join(parsed).upper().count(WORD) == text.count(WORD), (
                text
            )
        assert pairing_code_in(text) is None or "pair" in text


def test_a_shell_line_that_hides_nothing_has_the_words_that_shlex_finds():
    for chance in seeded(3000):
        text = jumble(chance, [piece for piece in SHELL if piece not in ("2>&1", ">/dev/null", ">")], 8)
        if (line := shell.parse(text)).transparent:
            for word in (word for part in line.parts for word in part):
                lexer = shlex.shlex(word, posix=True, punctuation_chars=True)
                lexer.whitespace_split, lexer.commenters = True, ""
                assert len(list(lexer)) == 1, text
            assert "".join(map("".join, line.parts)).count("rm") == text.count("rm"), text
