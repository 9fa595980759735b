"""Reviews, line comments and the conversation, which GitHub keeps in three lists."""

from typing import Literal

from adapters.github import wire
from adapters.github.api import Api
from gateway.contracts.forge import Feedback, LineComment
from gateway.toolkit.forge_service import each_once, in_repo

_VERDICTS: dict[str, Literal["approves", "asks for changes", "comments", "dismissed"]] = {
    "APPROVED": "approves",
    "CHANGES_REQUESTED": "asks for changes",
    "COMMENTED": "comments",
    "DISMISSED": "dismissed",
}


async def read_feedback(api: Api, repo: str, number: int) -> list[Feedback]:
    # Reviews first, so that one that is submitted meanwhile is left for the next look, and never lacks its lines.
    reviews = await api.all(wire.Review, in_repo(repo, "/pulls/{}/reviews", number))
    lines = await api.all(wire.LineComment, in_repo(repo, "/pulls/{}/comments", number))
    comments = await api.all(wire.Comment, in_repo(repo, "/issues/{}/comments", number))
    found = [_alone("comment", comment).but(text=comment.body or "") for comment in comments]
    loose = [line for line in lines if line.pull_request_review_id is None]
    for review in reviews:
        if review.state in _VERDICTS and review.submitted_at:
            its = [line for line in lines if line.pull_request_review_id == review.id]
            loose += [line for line in its if line.user != review.user]
            found.append(
                Feedback(
                    id=f"review-{review.id}",
                    author=wire.login(review.user),
                    at=review.submitted_at.timestamp(),
                    verdict=_VERDICTS[review.state],
                    commit=review.commit_id or "",
                    text=review.body or "",
                    lines=tuple(_line(line) for line in its if line.user == review.user),
                )
            )
    found += [_alone("line", line).but(commit=line.original_commit_id, lines=(_line(line),)) for line in loose]
    return sorted(each_once(found, lambda each: each.id), key=lambda each: (each.at, not each.commit))


def _alone(kind: str, comment: wire.Comment) -> Feedback:
    at = comment.created_at.timestamp()
    return Feedback(id=f"{kind}-{comment.id}", author=wire.login(comment.user), at=at, verdict="comments")


def _line(comment: wire.LineComment) -> LineComment:
    return LineComment(path=comment.path, line=comment.line or comment.original_line or 0, text=comment.body or "")
