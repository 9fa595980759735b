"""The one message of a round."""

from collections.abc import Iterable, Sequence

from bindings.builders import Builder
from gateway.contracts.cards import Card, File
from gateway.projects.names import as_argument, matching
from gateway.projects.rehearsals.records import Finding, Rehearsed
from gateway.toolkit.markdown import code, fence, paragraphs

MOST_SHOWN = 6
News = Sequence[tuple[Rehearsed, Finding]]


def news_card(news: News, builders: Sequence[Builder], *, with_output: bool) -> Card:
    """It has no button, since which builder gives way, and what that is told, is the owner's to choose."""
    news = sorted(news, key=lambda each: each[1].kind == "conflict")  # a failure is what no forge will show
    names = {builder.name: _called(builder, builders) for builder in builders}
    lines = [_sentence(scene, finding, [names[each] for each in finding.builders]) for scene, finding in news]
    outputs = [fence(finding.excerpt) if finding.excerpt and with_output else "" for _, finding in news]
    if len(news) == 1:
        text = f"⚠️ Rehearsal: {lines[0]}"
    else:
        more = [f"And {len(lines) - MOST_SHOWN:,} more, in the file."] if lines[MOST_SHOWN:] else []
        text = "\n- ".join([f"⚠️ Rehearsal found {len(news):,} clashes:", *lines[:MOST_SHOWN], *more])
    whole = paragraphs(*(part for parts in zip(lines, outputs, strict=True) for part in parts))
    file = File(name="rehearsal.md", mime="text/markdown", content=f"{whole}\n".encode())
    scene, first = news[0]
    whose = f"From {_listed(names[each] for each in first.builders)}:" if outputs[0] and news[1:] else ""
    return Card(
        text=paragraphs(text, whose, outputs[0], _advice(scene, first, names, is_alone=len(news) == 1)),
        footer="No builder has been told",
        files=(file,) if lines[MOST_SHOWN:] or any(outputs[1:]) else (),
    )


def _called(builder: Builder, builders: Sequence[Builder]) -> str:
    """By its project's number, if that names no other."""
    number = builder.project.lstrip("0")
    return number if number.isdecimal() and matching(builders, number) == [builder] else builder.name


def _listed(names: Iterable[str]) -> str:
    *others, last = (name if name.isdecimal() else code(name) for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def _sentence(scene: Rehearsed, finding: Finding, names: Sequence[str]) -> str:
    if finding.kind == "failure":
        return f"{_listed(names)} each pass alone, and they fail together: {finding.where} in {code(scene.repo)}."
    place = f"{finding.where} ({code(scene.repo)})" if finding.where else code(scene.repo)
    return f"{_listed(names)} conflict in {place}."


def _advice(scene: Rehearsed, finding: Finding, names: dict[str, str], *, is_alone: bool) -> str:
    *first, last = (names[each] for each in finding.builders)
    task = "resolve the conflicts" if finding.kind == "conflict" else "fix the check"
    prompt = code(f"!to {as_argument(last)} merge the latest {scene.base} and {task}")
    general = f"{'Land' if is_alone else 'For each, land'} one first, then have the other catch up."
    return f"{general} After {_listed(first)}: {prompt}"
