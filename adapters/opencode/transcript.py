"""What a run of OpenCode's stored messages says. No I/O."""

from collections.abc import Iterable, Iterator, Sequence

from adapters.opencode import wire
from adapters.opencode.client import Json
from gateway.contracts.agent import FileChange, Prompt, Snapshot
from gateway.contracts.events import Step, Tokens
from gateway.toolkit.remarks import Remark, reports_among, reports_left_by
from gateway.toolkit.steps import relative

OUR_MARK = "Patchbay"
_REFUSALS = ("The user rejected permission", "The user dismissed")


def message_id(prompt: Prompt) -> str:
    """It sorts by time like OpenCode's own ids, which its interfaces rely on, and is marked as ours."""
    if prompt.kind == "outside":
        return prompt.id
    return f"msg_{int(prompt.at * 1000) * 4096 % 2**48:012x}{OUR_MARK}{prompt.id}"


def created(message: Json) -> int:
    return int(message["info"]["time"]["created"])


def parts(messages: Iterable[Json], kind: str) -> Iterator[Json]:
    return (part for message in messages for part in message["parts"] if part["type"] == kind)


def text_of(message: Json) -> str:
    texts = [part for part in parts([message], "text") if not part.get("synthetic")]
    # A stream that was cut and retried leaves its unfinished text beside the whole one.
    finished = [part for part in texts if "end" in part.get("time", {})]
    return "\n\n".join(part["text"].strip() for part in finished or texts).strip()


def is_a_prompt(message: Json) -> bool:
    """Whether somebody wrote it. Compaction and the `!` shell add user messages too."""
    written = text_of(message) or any(part["type"] in ("file", "subtask") for part in message["parts"])
    return message["info"]["role"] == "user" and bool(written)


def is_from_outside(message: Json) -> bool:
    return is_a_prompt(message) and OUR_MARK not in message["info"]["id"]


def is_taken_over(messages: Sequence[Json]) -> bool:
    cuts = [place for place, message in enumerate(messages) if _was_cut_off(message)]
    return bool(cuts) and any(map(is_from_outside, messages[cuts[-1] :]))


def starts(message: Json, prompt: Prompt) -> bool:
    if prompt.kind == "compact":
        return any(parts([message], "compaction"))
    return bool(message["info"]["id"] == message_id(prompt))


def children(messages: Iterable[Json]) -> list[str]:
    tasks = (part["state"].get("metadata") or {} for part in parts(messages, "tool") if part["tool"] == "task")
    return list(dict.fromkeys(task["sessionId"] for task in tasks if "sessionId" in task))


def ending(messages: Sequence[Json], prompt: Prompt) -> Snapshot:
    """How the messages from a prompt on end, given that the session is idle."""
    answer = "\n\n".join(filter(None, _answers(messages)))
    last = messages[-1]
    if error := last["info"].get("error"):
        if wire.is_abort(error):
            return Snapshot(state="stopped", answer=answer)
        return Snapshot(state="failed", answer=answer, error=wire.explain(error))
    if _is_final(last):
        if prompt.kind == "compact":
            answer = "Compacted. The agent carries on from a summary of the session."
        return Snapshot(state="answered", answer=answer)
    refused = any(part["state"].get("error", "").startswith(_REFUSALS) for part in parts([last], "tool"))
    return Snapshot(state="denied" if refused and "completed" in last["info"]["time"] else "unfinished", answer=answer)


def steps(messages: Iterable[Json], folder: str) -> tuple[Step, ...]:
    in_order = parts(sorted(messages, key=created), "tool")
    return tuple(step for part in in_order if (step := wire.step(part, folder)))


def calls(messages: Iterable[Json]) -> tuple[tuple[str, float], ...]:
    return tuple((message["info"]["id"], float(cost)) for message in messages if (cost := message["info"].get("cost")))


def unpriced(messages: Iterable[Json]) -> tuple[tuple[str, Tokens], ...]:
    return tuple((message["info"]["id"], tokens) for message in messages if (tokens := wire.unpriced(message["info"])))


def context(messages: Sequence[Json]) -> int:
    tokens = messages[-1]["info"].get("tokens") or {}
    return int(tokens.get("input", 0) + tokens.get("output", 0) + sum(tokens.get("cache", {}).values()))


def changes(messages: Sequence[Json], folder: str) -> tuple[FileChange, ...]:
    """OpenCode's own diff also sees what commands changed, but lags, and is empty outside git. Edits fill that in."""
    edited: dict[str, FileChange] = {}
    for path, added, removed in _edits(messages):
        change = edited.setdefault(path := relative(path, folder), FileChange(path=path))
        edited[path] = change.but(added=change.added + added, removed=change.removed + removed)
    for patch in parts(messages, "patch"):
        for path in (relative(path, folder) for path in patch["files"]):
            edited.setdefault(path, FileChange(path=path))

    summaries = (message["info"].get("summary") for message in messages)
    diffs = [diff for summary in summaries if isinstance(summary, dict) for diff in summary.get("diffs", ())]
    for diff in diffs:
        for path in edited:  # its paths start at the repository's root, which may be above the folder
            if f"{folder}/{path}".endswith(f"/{diff['file']}"):
                edited[path] = FileChange(path=path, added=diff["additions"], removed=diff["deletions"])
    return tuple(edited.values())


def _edits(messages: Iterable[Json]) -> Iterator[tuple[str, int, int]]:
    for part in parts(messages, "tool"):
        state = part["state"]
        details = state["metadata"] if state["status"] == "completed" else {}
        if diff := details.get("filediff"):
            yield diff["file"], diff["additions"], diff["deletions"]
        elif part["tool"] == "write" and "filepath" in details:
            yield details["filepath"], len(state["input"].get("content", "").splitlines()), 0
        elif part["tool"] == "apply_patch":
            yield from ((f["filePath"], f["additions"], f["deletions"]) for f in details.get("files", ()))


def _is_final(message: Json) -> bool:
    info = message["info"]
    return "completed" in info["time"] and info.get("finish") not in (None, "tool-calls") and not info.get("error")


def _was_cut_off(message: Json) -> bool:
    """An abort during a retry's wait leaves no error."""
    info = message["info"]
    return "completed" in info["time"] and bool(info.get("error") or not info.get("finish"))


def _answers(messages: Sequence[Json]) -> Iterator[str]:
    """A turn that was steered can have several."""
    earlier: list[Json] = []
    for message in messages:
        if message["info"]["role"] != "assistant" or message["info"].get("summary") is True:
            continue
        if _is_final(message):
            yield from reports_among(_remarks(earlier), text_of(message))
            yield _last_words(message)
            earlier = []
        else:
            earlier.append(message)
    yield from reports_left_by(_remarks(earlier))


def _remarks(messages: Sequence[Json]) -> list[Remark]:
    remarks, work = [], 0
    for message in reversed(messages):
        work += any(part["tool"] not in wire.TO_DO_TOOLS for part in parts([message], "tool"))
        remarks.append(Remark(text_of(message), work))
    return remarks[::-1]


def _last_words(message: Json) -> str:
    cut_short = message["info"]["finish"] == "length"
    return text_of(message) + ("\n\n_The model ran out of room. Ask it to go on._" if cut_short else "")
