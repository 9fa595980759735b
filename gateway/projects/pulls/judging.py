"""What a pull request needs, from what was last seen of it. Nothing here reads or writes."""

from dataclasses import dataclass, replace

from bindings.ids import derive_id
from gateway.contracts.forge import Check
from gateway.projects.pulls.records import Opinion, Pull, Sight
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import first_few

MAX_ROUNDS, MAX_HANDED = 3, 1000
"""Limit (pull-requests): Rounds of repair before an owner is asked."""


@dataclass(frozen=True)
class Faults:
    """What can go to the builder, and has not yet."""

    head: str
    checks: tuple[Check, ...] = ()
    opinions: tuple[Opinion, ...] = ()
    conflict: bool = False

    @property
    def ids(self) -> tuple[str, ...]:
        checks = (_check_id(self.head, check) for check in self.checks)
        return (*checks, *(each.id for each in self.opinions), *[f"conflict {self.head}"] * self.conflict)

    @property
    def are_pressing(self) -> bool:
        """A remark in the conversation goes along with a repair, but is no reason for one."""
        return bool(self.checks or self.conflict or any(map(asks_for_work, self.opinions)))

    @property
    def version(self) -> str:
        """Checks fail one by one, so a further one on the same commit does not void a button."""
        return derive_id(self.head, *(each.id for each in self.opinions))


def version_to_merge(sight: Sight) -> str:
    return derive_id(sight.request.head, sight.request.base)


def asks_for_work(opinion: Opinion) -> bool:
    """An author cannot formally ask for changes, and the owner's login is often the author."""
    return opinion.verdict == "asks for changes" or (opinion.verdict == "comments" and opinion.line_count > 0)


def standing_opinions(sight: Sight) -> list[Opinion]:
    """Those of writers, but for what was dismissed, or came before its author's approval."""
    standing: list[Opinion] = []
    for each in (each for each in sight.opinions if each.source == "writer" and each.verdict != "dismissed"):
        if each.verdict == "approves":
            standing = [other for other in standing if other.author != each.author]
        elif each.verdict == "asks for changes":
            standing = [other for other in standing if (other.author, other.verdict) != (each.author, "approves")]
        standing.append(each)
    return standing


def of_unsure_origin(sight: Sight) -> list[Opinion]:
    return [each for each in sight.opinions if each.source == "builder"]


def as_a_persons(pull: Pull) -> Pull:
    """Once an owner has said that those are not the builder's."""
    opinions = (each.but(source="writer") if each.source == "builder" else each for each in pull.seen.opinions)
    return pull.but(sight=pull.seen.but(opinions=tuple(opinions)))


def faults_of(pull: Pull) -> Faults:
    if not (sight := pull.sight) or pull.state != "open" or sight.problem:
        return Faults("")
    head = sight.request.head
    worded = (each for each in standing_opinions(sight) if each.verdict != "approves" or each.line_count)
    return Faults(
        head,
        checks=tuple(check for check in sight.checks.failures if _check_id(head, check) not in pull.handed),
        opinions=tuple(each for each in worded if each.id not in pull.handed),
        conflict=sight.conflict == "yes" and f"conflict {head}" not in pull.handed,
    )


def as_not_handed_over(pull: Pull) -> Pull:
    """For a repair that was dropped or came to nothing: what is wrong with this very commit can go again."""
    head, faults = pull.seen.request.head, faults_of(pull.but(handed=()))
    standing = replace(faults, opinions=tuple(each for each in faults.opinions if each.commit == head)).ids
    return pull.but(handed=tuple(id for id in pull.handed if id not in standing))


def as_handed_over(pull: Pull) -> Pull:
    """A further check that fails on the same commit is then news again."""
    faults = faults_of(pull)
    told = tuple(each for each in pull.told if each != f"red {faults.head}")
    return pull.but(handed=(*pull.handed, *faults.ids)[-MAX_HANDED:], rounds=pull.rounds + 1, told=told)


def reason_to_stop(pull: Pull) -> str:
    """Why its faults are the owner's to look at, and not the builder's. It follows "as"."""
    if not (sight := pull.sight):
        return ""
    if sight.local.relation == "foreign":
        return "someone else has pushed to its branch"
    if sight.is_base_red and faults_of(pull).checks:
        return f"{code(sight.request.base)} is red too"
    return f"the builder has had {pull.rounds} rounds on it" if pull.rounds >= MAX_ROUNDS else ""


def obstacle(sight: Sight) -> str:
    """Why it cannot be merged from here. It follows "as"."""
    checks = sight.checks
    reasons = {
        "the forge cannot be read": sight.problem,
        "it is a draft": sight.request.is_draft,
        f"it conflicts with {code(sight.request.base)}": sight.conflict == "yes",
        "its checks are unknown": checks.problem,
        "a check has failed": checks.failed,
        "its checks are still running": checks.pending or (checks.are_awaited and not checks.passed),
        "its checks have not settled yet": not checks.are_settled,
        "its reviews are unknown": sight.reviews_problem,
        "the forge cannot yet tell whether it conflicts": sight.conflict == "maybe",
    }
    return next((reason for reason, applies in reasons.items() if applies), "")


def doubt(pull: Pull) -> str:
    """Why `Merge` is not offered, though an owner who has read this may go ahead. It follows "as"."""
    sight = pull.seen
    # A later commit answers a review only if the builder was given it.
    asking = [
        each
        for each in filter(asks_for_work, standing_opinions(sight))
        if each.commit == sight.request.head or each.id not in pull.handed
    ]
    reasons = {
        "it has no checks": not sight.checks.passed,
        "Patchbay's own check failed": sight.local.check == "failed",
        f"changes were asked for by {names_of(asking)}": asking,
    }
    return " and ".join(reason for reason, applies in reasons.items() if applies)


def is_ready(pull: Pull) -> bool:
    return bool(pull.state == "open" and pull.sight and not obstacle(pull.sight) and not doubt(pull))


def news_of(pull: Pull) -> tuple[list[str], tuple[str, ...]]:
    """What needs a person and has not been told, and what `Pull.told` then becomes."""
    sight, told = pull.sight, set(pull.told)
    if not sight or sight.problem or pull.state == "merged":
        return [], pull.told
    head, faults = sight.request.head, faults_of(pull)
    true = {
        "closed": pull.state == "closed",
        f"red {head}": faults.checks,
        f"conflict {head}": faults.conflict,
        f"ready {head}": is_ready(pull) and not faults.are_pressing,
        f"unchecked {head}": pull.state == "open"
        and sight.checks.are_absent
        and not (obstacle(sight) or faults.are_pressing),
        f"stop {head}": faults.are_pressing and reason_to_stop(pull),
    } | {f"review {each.id}": True for each in faults.opinions if asks_for_work(each)}
    news = [each for each, is_true in true.items() if is_true and each not in told]
    # Only its opposite makes a thing news again. What is unknown for a moment does not.
    if f"ready {head}" in news:
        told -= {f"red {head}", f"conflict {head}"}
    elif news:
        told -= {f"ready {head}"}
    lasting = {each for each in told if each.endswith(head) or true.get(each)}
    return news, tuple(sorted(lasting | set(news)))


def names_of(opinions: list[Opinion]) -> str:
    return first_few([plain(name, 40) for name in dict.fromkeys(each.author for each in opinions)], 3)


def _check_id(head: str, check: Check) -> str:
    return derive_id(head, check.name, check.id)
