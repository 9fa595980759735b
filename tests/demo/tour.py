"""What the scripted model does with a prompt that a person typed."""

import re

from tests.support.model import SCRIPTS

# What to type, what it shows, the words that choose it, and the script that it plays.
TOUR = [
    ("fix the failing test", "edits, tests and a permission", r"fix|fail\w*|bugs?|tests?", "fix"),
    ("ask me a question", "questions with options", r"ask|questions?", "question"),
    ("run a slow job", "something to stop with Ctrl-C", r"slow|long", "slow"),
    ("delegate the cleanup", "a request from a sub-agent", r"delegate|sub-?agent|clean\w*", "subagent"),
    ("describe this project", "a plain answer", r"describe|explain|project", "plain"),
]


def improvise(prompt):
    for _, _, words, name in TOUR:
        if re.search(rf"\b({words})\b", prompt, re.IGNORECASE):
            return SCRIPTS[name]
    known = "\n".join(f"- {phrase}" for phrase, *_ in TOUR)
    return [{"text": f"This demo's model is scripted, and knows only these:\n\n{known}\n\n`make run` uses a real one."}]
