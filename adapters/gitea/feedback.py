"""Reviews and comments."""

from collections.abc import Iterator, Sequence
from typing import Literal

from adapters.gitea import wire
from adapters.gitea.api import Api
from gateway.contracts.forge import Feedback, LineComment
from gateway.toolkit.forge_service import each_once, in_repo

_VERDICTS: dict[str, Literal["approves", "asks for changes", "comments"]] = {
    "APPROVED": "approves",
    "REQUEST_CHANGES": "asks for changes",
    "COMMENT": "comments",
}
"""The others are a review that is not submitted yet, and a request for one."""


async def read_feedback(api: Api, repo: str, number: int) -> list[Feedback]:
    found: list[Feedback] = []
    for review in await api.all(wire.Review, in_repo(repo, "/pulls/{}/reviews", number)):
        if review.state in _VERDICTS:
            path = in_repo(repo, "/pulls/{}/reviews/{}/comments", number, review.id)
            lines = (
                await api.read(tuple[wire.LineComment, ...], "GET", path) if review.comments_count else ()
            )  # unpaged
            found += _split(review, lines)
    for comment in await api.all(wire.Comment, in_repo(repo, "/issues/{}/comments", number)):
        found.append(_alone(comment).but(text=comment.body))
    return sorted(each_once(found, lambda each: each.id), key=lambda each: each.at)


def _split(review: wire.Review, comments: Sequence[wire.LineComment]) -> Iterator[Feedback]:
    """Gitea files a reply under the review that began its thread, whoever wrote it and however much later."""
    comments = sorted(comments, key=lambda comment: comment.id)
    first = each_once(comments, lambda comment: (comment.path, comment.position, comment.original_position))
    own = [comment for comment in first if comment.user == review.user]
    yield Feedback(
        id=f"review-{review.id}",
        author=wire.login(review.user),
        at=review.submitted_at.timestamp(),
        verdict="dismissed" if review.dismissed else _VERDICTS[review.state],
        commit=review.commit_id,
        text=review.body,
        lines=tuple(map(_line, own)),
    )
    yield from (_alone(each).but(commit=review.commit_id, lines=(_line(each),)) for each in comments if each not in own)


def _alone(comment: wire.Comment) -> Feedback:
    at = comment.created_at.timestamp()
    return Feedback(id=f"comment-{comment.id}", author=wire.login(comment.user), at=at, verdict="comments")


def _line(comment: wire.LineComment) -> LineComment:
    return LineComment(path=comment.path, line=comment.position or comment.original_position, text=comment.body)
