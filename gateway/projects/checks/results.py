"""What each folder's last checks came to. It is kept in Redis, since an agent can write the disk."""

from collections.abc import Sequence
from typing import Literal

from bindings.ids import Conversation, derive_id
from bindings.records import Record, Text
from bindings.store import DAY, Store, Transaction
from gateway.projects.checks.trees import Tree
from gateway.toolkit.components import Component

MAX_RESULTS = 20
"""Limit (reviewing): Results of checks that are kept for each worktree."""
KEEP_RESULTS, KEEP_OUTPUT = 90 * DAY, 7 * DAY
"""Limit (reviewing, seconds): How long those are kept.
Limit (reviewing, seconds): How long the output of the latest is kept."""


class Result(Record):
    id: str
    tree: str
    """A `Tree.id`."""
    verdict: Literal["passed", "failed", "unknown"]
    cause: Text
    """Markdown that follows the command in a sentence."""
    advice: Text = ""
    excerpt: Text = ""
    lasts: bool = True
    """False if the same tree may give another, as when a program was missing or the snapshot was not whole."""
    seconds: float = 0
    began_at: float
    at: float


class _Output(Record):
    result: str
    text: Text


class Results(Component):
    _store: Store

    async def of(self, tree: Tree) -> list[Result]:
        """Those of its folder, the latest last."""
        return await self._store.get_list(Result, _key(tree.folder))

    async def output(self, tree: Tree, result: Result) -> str:
        """Empty unless it is the folder's latest that did not pass."""
        kept = await self._store.get(_Output, f"{_key(tree.folder)}:output")
        return kept.text if kept and kept.result == result.id else ""

    def add(self, tx: Transaction, tree: Tree, result: Result, output: str) -> None:
        tx.append(_key(tree.folder), result, newest=MAX_RESULTS, keep=KEEP_RESULTS)
        if result.verdict != "passed" and output:
            tx.put(f"{_key(tree.folder)}:output", _Output(result=result.id, text=output), KEEP_OUTPUT)

    def forget(self, tx: Transaction, folder: str) -> None:
        """For when what git ignores there has been made anew."""
        tx.do("DEL", _key(folder))

    async def handed_to(self, result: Result) -> str:
        """The session that was asked to fix it, if any."""
        return await self._store.redis.get(_handed_key(result)) or ""

    def hand_over(self, tx: Transaction, result: Result, session: str) -> None:
        tx.expect("EXISTS", _handed_key(result), equals=0)  # its button can be in several conversations
        tx.put(_handed_key(result), session, KEEP_RESULTS)

    async def bad_news_in(self, place: Conversation, tree: Tree) -> str:
        """The cause of the last result that was told there, unless that was a pass."""
        return await self._store.redis.get(_told_key(place, tree)) or ""

    def note_told(self, tx: Transaction, place: Conversation, tree: Tree, result: Result) -> None:
        if result.verdict == "passed":
            tx.do("DEL", _told_key(place, tree))
        else:
            tx.put(_told_key(place, tree), result.cause, KEEP_RESULTS)


def result_for(tree: Tree, results: Sequence[Result]) -> Result | None:
    return next((result for result in reversed(results) if result.tree == tree.id), None)


def _key(folder: str) -> str:
    return f"checked:{derive_id(folder)}"


def _told_key(place: Conversation, tree: Tree) -> str:
    return f"{_key(tree.folder)}:told:{derive_id(place.key)}"


def _handed_key(result: Result) -> str:
    return f"check-handed:{result.id}"
