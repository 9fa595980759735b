"""What scripts/undo.sh found, in words: what would go, what stays, and what stands in the way."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from gateway.projects.changes.snapshots import MAX_FILE_MEGABYTES, untracked_limit
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import count, first_few

MAX_NAMED = 8
_OPERATIONS = {"MERGE_HEAD": "merge", "REVERT_HEAD": "revert", "BISECT_LOG": "bisect", "conflicts": "merge"}
_OPERATIONS |= {"rebase-merge": "rebase", "rebase-apply": "rebase"}
_FILES_ONLY = "The files go back as uncommitted changes"

# In each, {files}, {subjects}, {name}, {operation} and {number} are ways to say the details of one kind of row.
_EFFECTS = {
    "reverted": "Changed back: {files}",
    "deleted": "Deleted: {files}",
    "restored": "Brought back: {files}",
    "dropped": "Commits removed{where}: {subjects}",
    "regained": "Commits brought back{where}: {subjects}",
    "switched": "Switched back to {name}{where}",
    "called off": "The unfinished {operation}{where} is called off",
    "resumed": "The unfinished {operation}{where} is under way again",
    "stash back": "Stashes brought back{where}: {subjects}",
}
_IF_NOTHING_ELSE = {"staged": "What is staged{where} goes back"}
_KEPT = {
    "merged": "Later edits are kept in {files}",
    "replayed": "Kept, with new ids: {number} made since{where}",
    "pushed": "The commits{where} that were pushed stay. " + _FILES_ONLY,
    "maybe pushed": "The commits{where} may have been pushed, so they stay. " + _FILES_ONLY,
    "built on": "The commits{where} stay, as later ones depend on them. " + _FILES_ONLY,
    "branch stays": "The branch {name}{where} stays, with its commits",
    "stash stays": "Stashes made meanwhile{where} stay: {subjects}",
    "spared": "Left as they are, since someone else changed them while it ran: {files}",
    "hidden": "Left as they are, since git had been told not to read them: {files}",
    "older": "Left as they are, since they may have been there before, out of git's sight: {files}",
    "ignored": "Left as they are, since git now ignores them: {files}",
    "big": f"Left as they are, since no snapshot holds an untracked file over {MAX_FILE_MEGABYTES} MB: {{files}}",
    "nested": "Repositories that were added or removed are left as they are: {files}",
    "too big": "Untracked files{where} may be left as they are: it had {limit}",
    "missing": "{part} is left as it is: there is no snapshot of it from before",
    "left": "Left as they are, since they were edited during the undo: {files}",
}
_OBSTACLES = {
    "overlap": "Later changes overlap with it in {files}. Move or revert those, then try again.",
    "unseen": "There is more in {files} than git sees, and that would be lost. Move them away, or ask the agent.",
    "pruned": "Git has since deleted commits that it needs{where}. Ask the agent to revert its work.",
    "gone": "{part} is gone, and no snapshot can bring back a repository.",
    "too big now": "{part} now has {limit}. Have git ignore some, then try again.",
    "moved on": "The branch{where} has changed since: see {name}. Put it back as it was, then try again.",
    "checked out": "{name}{where} is checked out in another worktree. Free it, then try again.",
    "is halfway": "A {operation} is under way{where}. Finish or abort it, then try again.",
    "began halfway": "It began in the middle of a {operation}{where}, which cannot be set up again. Ask the agent.",
}
_DOUBTS = {
    "shared": "Another session was at work when these changed, so they may be its: {files}.",
    "unended": "Its end was not seen{where}, so all that has changed there since it began would go, whoever did it.",
}


class Plan:
    def __init__(self, output: bytes, mask: Callable[[str], str]) -> None:
        self._rows: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for line in filter(None, output.decode(errors="replace").split("\n")):
            kind, part, detail = [*line.replace("\x01", "\n").split("\t", 2), "", ""][:3]
            self._rows[kind].append((part, detail if kind == "version" else mask(detail)))  # before it is shortened

    @property
    def version(self) -> str:
        """Of all that it would change. Empty once it has been carried out, or has failed."""
        return self._detail("version")

    @property
    def is_done(self) -> bool:
        return bool(self._rows["done"])

    @property
    def failure(self) -> str:
        return self._detail("failed")

    @property
    def effects(self) -> list[str]:
        return self._lines(_EFFECTS) or self._lines(_IF_NOTHING_ELSE)

    @property
    def size(self) -> str:
        """Such as "3 files and 1 commit". Empty if it changes neither."""
        kinds = {"file": ("reverted", "deleted", "restored"), "commit": ("dropped", "regained")}
        numbers = {noun: sum(len(self._rows[kind]) for kind in each) for noun, each in kinds.items()}
        return " and ".join(count(number, noun) for noun, number in numbers.items() if number)

    @property
    def kept(self) -> list[str]:
        return self._lines(_KEPT)

    @property
    def obstacles(self) -> list[str]:
        return self._lines(_OBSTACLES)

    @property
    def doubts(self) -> list[str]:
        """Why it might take somebody else's work too."""
        return self._lines(_DOUBTS)

    def out_of_sight(self, reported: Iterable[str]) -> list[str]:
        """A line on those of a turn's files that are in no snapshot, if any."""
        touched = set(_paths(self._rows["touched"]))
        unseen = [path for path in reported if path not in touched]
        return [f"Left as they are, since no snapshot holds them: {name_files(unseen)}"] if unseen else []

    def _detail(self, kind: str) -> str:
        return next((detail for _, detail in self._rows[kind]), "")

    def _lines(self, wordings: dict[str, str]) -> list[str]:
        lines = []
        for kind, wording in wordings.items():
            rows = list(dict.fromkeys(self._rows[kind])) if "{subjects}" not in wording else self._rows[kind]
            if "{files}" in wording:
                lines += [wording.format(files=name_files(_paths(rows)))] if rows else []
            else:
                for part in dict.fromkeys(part for part, _ in rows):
                    lines.append(_about_a_part(wording, part, [detail for each, detail in rows if each == part]))
        return lines


def name_files(paths: Sequence[str]) -> str:
    return first_few([code(path, 80) for path in paths], MAX_NAMED)


def _paths(rows: Iterable[tuple[str, str]]) -> list[str]:
    return [path if part == "." else f"{part}/{path}" for part, path in rows]


def _about_a_part(wording: str, part: str, details: Sequence[str]) -> str:
    return wording.format(
        part="This folder" if part == "." else code(part),
        where="" if part == "." else f" in {code(part)}",
        subjects=first_few([f"“{plain(subject, 60)}”" for subject in details], MAX_NAMED // 2),
        name="a detached HEAD" if details[0] == "HEAD" else code(details[0]),
        operation=_OPERATIONS.get(details[0], "cherry-pick"),
        number=count(int(details[0]), "commit") if "{number}" in wording else "",
        limit=untracked_limit(),
    )
