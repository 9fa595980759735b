"""Input for the fuzz tests. `FUZZ=50 pytest tests/fuzz` runs fifty times as long, and `FUZZ_SEED` picks other input."""

import os
import random

SCALE = int(os.environ.get("FUZZ", "1"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))

MARKS = [
    *"*_`~[]()<>!\\|&#-:\"' \t🙂",
    *["**", "__", "~~", "``", "```", "](", "](u)", "![", "&amp;", "&#0;", "<a:b>", "@here ", "<!here>", "\r", "\x00"],
]
LINE_STARTS = [
    f"\n{start}"
    for start in ["", "\n", "# ", "- ", "  - ", "1. ", "> ", ">", "    ", "```\n", "~~~\n", "---\n", "===\n", "[a]: "]
] + ["\n|a|b|\n|-|-|\n", "\n|", "\n- |a|\n  |-|\n  "]

HOSTILE = {
    "a table with short rows": lambda size: "|a" * 300 + "|\n" + "|-" * 300 + "|\n" + "a\n" * (size // 2),
    "a table with long headings": lambda size: f"a|{'h' * (size // 2)}\n-|-\n" + "a|b\n" * (size // 8),
    "a full table": lambda size: "a|b|c\n-|-|-\n" + "1|2|3\n" * (size // 6),
    "brackets": lambda size: "[" * size,
    "images": lambda size: "![" * (size // 2),
    "unclosed links": lambda size: "[a](" * (size // 4),
    "links to one definition": lambda size: f"[a]: http://{'b' * (size // 2)}\n\n" + "[a]" * (size // 6),
    "stars around a word": lambda size: f"{'*' * (size // 2)}a{'*' * (size // 2)}",
    "emphasis side by side": lambda size: "*a* " * (size // 4),
    "underscores in a word": lambda size: f"a{'_' * size}a",
    "ever longer backticks": lambda size: " @here ".join("`" * length for length in range(1, int((2 * size) ** 0.5))),
    "quotes in quotes": lambda size: ">" * size + " a",
    "lists in lists": lambda size: "- " * (size // 2) + "a",
    "an unclosed block": lambda size: "```c\n" + "/* a\n" * (size // 5),
    "blanks": lambda size: f"`!a{' ' * size}b",
    "blanks in code": lambda size: f"```\na{' ' * size}b",
    "words about when": lambda size: "it is every day, " * (size // 17),
    "model keys": lambda size: "sk-" * (size // 3),
    "web tokens": lambda size: "eyJ-" * (size // 4),
    "private keys": lambda size: "-----BEGIN PRIVATE KEY-----" * (size // 27),
}
"""Texts of about a given size, each of which costs a naive parser far more than its length."""


def seeded(rounds):
    """A generator of chance for each round."""
    return (random.Random(f"{SEED}:{number}") for number in range(rounds * SCALE))


def jumble(chance, pieces, most):
    """Some of the pieces, in runs that are now and then long."""
    few = chance.sample(pieces, min(len(pieces), chance.randint(2, 12)))
    runs = (chance.choice(few) * chance.choice([1] * 12 + [2, 3, 40]) for _ in range(chance.randint(1, most)))
    return "".join(runs)
