"""Things that wait for a person, and what the person decided."""

from typing import Literal

from bindings.records import Text, Value


class Option(Value):
    label: Text
    description: Text = ""


class Question(Value):
    text: Text
    options: tuple[Option, ...] = ()
    multiple: bool = False


class Ask(Value):
    id: str
    """The asker's own id for it. Asking twice with one id raises one request."""
    kind: Literal["permission", "question", "confirmation"]
    title: Text = ""
    """Markdown: what a confirmation will do, or the verb phrase of a permission ("run a command")."""
    tool: str = ""
    """What kind of thing a permission is for. Shell commands use `shell`."""
    targets: tuple[Text, ...] = ()
    """Exactly what a permission allows: the command, or the paths."""
    place: Text = ""
    """Where the command would run, if not in the session's folder: a path from there, or a full one outside it."""
    diff: Text = ""
    questions: tuple[Question, ...] = ()
    by_subagent: bool = False


class Decision(Value):
    accepted: bool
    """Allowed, confirmed or answered."""
    reason: Text = ""
    answers: tuple[tuple[Text, ...], ...] = ()
    """For each question, the chosen labels or the free text."""
