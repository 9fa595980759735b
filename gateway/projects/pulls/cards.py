"""What people are shown of a pull request."""

from collections.abc import Iterator, Sequence

from gateway.contracts.cards import Action, Card, Row, State
from gateway.projects.names import as_argument
from gateway.projects.pulls import judging
from gateway.projects.pulls.records import Checks, Pull, Sight, linked
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.wording import count, dotted

MOST_FAILURES = 3
_OWN_CHECK = {
    "passed": "✅ Patchbay's own check passed on this commit",
    "failed": "❌ Patchbay's own check failed on this commit",
    "unknown": "❔ Patchbay's own check has no result for this commit",
}


def card(
    pull: Pull, sight: Sight, lead: str = "", *, offers: bool = True, may_merge: bool = True, is_auto: bool = False
) -> Card:
    """All of it. Without `offers` it has no button that depends on its state."""
    lines = "\n".join(f"- {line}" for line in facts(pull, sight))
    heading = f"{'📬 ' * (pull.state == 'open')}**{pull.link}** {plain(sight.request.title, 100)}"
    whole = Card(text=paragraphs(lead, f"{heading}\n{where(sight)}", lines))
    if offers and (offered := with_offers(whole, pull, may_merge=may_merge, is_auto=is_auto)).footer:
        return offered
    if not pull.undo or pull.state != "open":
        return whole
    return whole.but(
        footer=f"{plain(pull.project)} is now implemented. Not finished? Use `!project {pull.project} undo`",
        actions=(Action(label="Undo", command=f"project {pull.project} undo {pull.undo}"),),
    )


def news_card(pull: Pull, sight: Sight, *, is_auto: bool) -> Card:
    """It names all that `Fix` would hand over, also what was told before."""
    if pull.state == "closed":
        again = code(f"!pr open {as_argument(pull.builder)}")
        return Card(text=f"🚫 {pull.link} was closed, and not merged. Open another with {again}.")
    faults = judging.faults_of(pull)
    if not faults.are_pressing:
        news = f"✅ {pull.link} is ready to merge." if judging.is_ready(pull) else f"❔ No check came for {pull.link}."
        lines = "\n".join(f"- {line}" for line in facts(pull, sight))
        return with_offers(Card(text=f"{news}\n{where(sight)}\n\n{lines}"), pull)
    found = [*_failures(sight.checks)] if faults.checks else []
    for each in faults.opinions[-MOST_FAILURES:]:
        what = "asks for changes" if judging.asks_for_work(each) else "left a comment"
        on_lines = f", with {count(each.line_count, 'line comment')}" if each.line_count else ""
        found.append(f"✋ {plain(each.author, 40)} {what}{on_lines}" + (f": “{plain(each.text)}”" if each.text else ""))
    found += [f"and {len(faults.opinions) - MOST_FAILURES} earlier"] if faults.opinions[MOST_FAILURES:] else []
    found += [f"⚠️ It conflicts with {code(sight.request.base)}"] if faults.conflict else []
    lines = "\n".join(f"- {line}" for line in found)
    return with_offers(Card(text=f"{pull.link} needs work:\n{lines}"), pull, is_auto=is_auto)


def with_offers(shown: Card, pull: Pull, *, may_merge: bool = True, is_auto: bool = False) -> Card:
    offered, faults, sight = actions(pull, may_merge=may_merge), judging.faults_of(pull), pull.sight
    steps = {"Merge": "to merge it", "Fix": "to hand it to the builder", "Fix anyway": "to hand it over"}
    footer = dotted(*(f"Reply “{each.label.lower()}” {steps[each.label]}" for each in offered))
    if faults.ids and (reason := judging.reason_to_stop(pull)):
        shown = shown.but(text=paragraphs(shown.text, f"🛑 This is yours to look at, as {reason}."))
    elif is_auto and faults.are_pressing:
        offered, footer = (), "It goes to the builder by itself"
    elif may_merge and sight and pull.state == "open" and not judging.obstacle(sight) and judging.doubt(pull):
        footer = dotted(footer, f"Merge it anyway with {code(f'!pr merge {pull.name}')}")
    return shown.but(actions=offered, footer=footer)


def actions(pull: Pull, *, may_merge: bool = True) -> tuple[Action, ...]:
    offered, faults = [], judging.faults_of(pull)
    if may_merge and pull.sight and judging.is_ready(pull):
        command = f"pr merge {pull.name} @{pull.id}.{judging.version_to_merge(pull.sight)}"
        offered.append(Action(label="Merge", command=command, style="primary"))
    if faults.ids:
        label = "Fix anyway" if judging.reason_to_stop(pull) else "Fix"
        command = f"pr fix {pull.name} @{pull.id}.{faults.version}"
        offered.append(Action(label=label, command=command, style="default" if offered else "primary"))
    return tuple(offered)


def ways_on(pull: Pull, *, may_merge: bool) -> tuple[Action, ...]:
    """For one that has neither `Fix` nor `Merge` and whose builder rests, so that waiting will change nothing."""
    sight = pull.seen
    if judging.faults_of(judging.as_not_handed_over(pull)).are_pressing:
        if sight.local.relation == "unpushed" and may_merge:
            return (Action(label="Push", command=f"builder sync {as_argument(pull.builder)}", style="primary"),)
        return (Action(label="Fix again", command=f"pr fix {pull.name}"),)
    # A check that has not come yet may still come.
    is_decided = sight.checks.passed or sight.checks.are_absent
    if may_merge and is_decided and not judging.obstacle(sight) and judging.doubt(pull):
        return (Action(label="Merge anyway", command=f"pr merge {pull.name}"),)
    return ()


def row(pull: Pull, *, may_merge: bool) -> Row:
    """Its buttons name it, since chat shows those of all rows together."""
    if not (sight := pull.sight):
        return Row(text=dotted(pull.link, summary(pull)), state=state_of(pull))
    offered = actions(pull, may_merge=may_merge)
    details = [where(sight), *facts(pull, sight)] if pull.state == "open" else []
    return Row(
        text=dotted(f"{pull.link} {plain(sight.request.title, 60)}", summary(pull)),
        state=state_of(pull),
        rows=tuple(Row(text=line) for line in details),
        actions=tuple(each.but(label=f"{each.label} {pull.name}") for each in offered),
    )


def summary(pull: Pull) -> str:
    """In a few words."""
    if pull.state != "open":
        return pull.state
    if not (sight := pull.sight):
        return f"unknown. {pull.problem}" if pull.problem else "not merged yet" if pull.is_only_a_branch else "open"
    if reason := judging.obstacle(sight) or judging.doubt(pull):
        return f"{'unknown' if sight.problem else 'not ready'}, as {reason}"
    return f"ready to merge at {code(sight.request.head[:7])}" + (
        f", with {count(len(sight.flags), 'flag')}" if sight.flags else ""
    )


def where(sight: Sight) -> str:
    request = sight.request
    size = f"{count(request.files, 'file')}, +{request.added:,} −{request.removed:,}" if request.files else ""
    return dotted(f"{code(request.head[:7])} into {code(request.base)}", size, "draft" * request.is_draft)


def facts(pull: Pull, sight: Sight) -> Iterator[str]:
    request, checks = sight.request, sight.checks
    if pull.state != "open":
        by = f" by {plain(request.merged_by, 40)}" if request.merged_by else ""
        yield f"🟣 Merged{by}" if pull.state == "merged" else "🚫 Closed, and not merged"
        return
    if sight.problem:
        yield f"❔ Unknown. {sight.problem}"
        return
    yield from _failures(checks)
    yield from filter(None, [_checks(checks), _OWN_CHECK.get(sight.local.check)])
    yield from reviews(pull, sight)
    if sight.conflict == "yes":
        yield f"⚠️ It conflicts with {code(request.base)}"
    yield from caveats(pull, sight)
    if pull.rounds:
        yield f"🔧 {count(pull.rounds, 'round')} of repair"


def caveats(pull: Pull, sight: Sight) -> Iterator[str]:
    """What to know before a merge, though it prevents none."""
    if sight.local.relation == "unpushed":
        yield f"⬆️ The builder has newer work. Push it with {code(f'!builder sync {as_argument(pull.builder)}')}"
    elif sight.local.relation == "foreign":
        yield "👤 Someone else has pushed to it"
    yield from (f"🚩 {flag}" for flag in sight.flags)


def merged_words(pulls: Sequence[Pull]) -> str:
    return f"🟣 {' and '.join(pull.link for pull in pulls)} {'are' if pulls[1:] else 'is'} merged."


def _failures(checks: Checks) -> Iterator[str]:
    for check in checks.failures[:MOST_FAILURES]:
        said = f": {plain(check.description, 140)}" if check.description.strip() else ""
        yield f"❌ {linked(plain(check.name, 60), check.url)} failed{said}"
    if checks.failed > MOST_FAILURES:
        yield f"❌ {count(checks.failed - MOST_FAILURES, 'more check')} failed"


def _checks(checks: Checks) -> str:
    if checks.problem:
        return f"❔ Checks unknown. {checks.problem}"
    if checks.pending:
        return dotted(f"⏳ {count(checks.pending, 'check')} running", f"{checks.passed} passed" * bool(checks.passed))
    if checks.failed:
        return f"{count(checks.passed, 'other check')} passed" if checks.passed else ""
    if not checks.passed:
        return "❔ It has no checks" if checks.are_settled and not checks.are_awaited else "⏳ Waiting for checks"
    passed = f"{count(checks.passed, 'check')} passed"
    return f"✅ {passed}" if checks.are_settled else f"⏳ {passed}, and more may come"


def reviews(pull: Pull, sight: Sight) -> Iterator[str]:
    if sight.reviews_problem:
        yield f"❔ Reviews unknown. {sight.reviews_problem}"
        return
    standing, head = judging.standing_opinions(sight), sight.request.head
    approving = [each for each in standing if each.verdict == "approves"]
    asking = [each for each in standing if judging.asks_for_work(each)]
    for mark, opinions in (("✅ Approved by", approving), ("✋ Changes asked for by", asking)):
        if opinions:
            is_earlier = all(each.commit != head for each in opinions)
            yield f"{mark} {judging.names_of(opinions)}{', on an earlier commit' * is_earlier}"
    if remarks := [each for each in standing if each not in (*approving, *asking)]:
        yield f"💬 {count(len(remarks), 'comment')} by {judging.names_of(remarks)}"
    if outsiders := [each for each in sight.opinions if each.source == "outsider"]:
        yield f"💬 Not passed on: {count(len(outsiders), 'comment')} by people who cannot write here"
    if unsure := judging.of_unsure_origin(sight):
        claim = code(f"!pr fix {pull.name}")
        yield f"💬 Not passed on: {count(len(unsure), 'comment')} that may be the builder's own. If not, use {claim}"


def state_of(pull: Pull) -> State:
    if pull.state != "open":
        return "done" if pull.state == "merged" else ""
    if pull.sight and (pull.sight.checks.failed or pull.sight.conflict == "yes"):
        return "failed"
    return "asking" if actions(pull) else "idle"
