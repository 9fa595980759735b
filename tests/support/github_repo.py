"""A repository of the GitHub stand-in: a bare git repository, its pull requests, and what other people do there."""

import os
import subprocess
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import wraps

STATES = {"passed": "success", "failed": "failure", "pending": "pending"}
VERDICTS = {
    "approves": "APPROVED",
    "asks for changes": "CHANGES_REQUESTED",
    "comments": "COMMENTED",
    "pending": "PENDING",
}
METHODS = ("merge", "squash", "rebase")
GIT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def _data(text):
    return f"data {len(text.encode())}\n{text}\n"


def alone(method):
    """Tests call these from one thread while the server answers in others."""

    @wraps(method)
    def locked(self, *arguments, **options):
        with self.github.lock:
            return method(self, *arguments, **options)

    return locked


@dataclass
class Pull:
    number: int
    source: "Repo"
    branch: str
    base: str
    title: str
    author: str
    created_at: str
    text: str = ""
    updated_at: str = ""
    closed_at: str | None = None
    merged_by: str = ""
    is_draft: bool = False
    head: str = ""
    base_commit: str = ""
    computing: int = 0
    """For so many more reads, whether it can be merged is not known."""
    reviews: list = field(default_factory=list)
    lines: list = field(default_factory=list)
    comments: list = field(default_factory=list)


class Repo:
    def __init__(self, github, path, parent=None):
        self.github, self.path, self.id = github, path, github.next_id()
        self.folder = github.folder / f"{self.id}.git"
        self.rights = {"sam": "admin", "kim": "write"}
        self.pulls, self.statuses, self.runs, self.workflow_runs, self.logs = {}, {}, {}, {}, {}
        self.methods, self.branch_methods, self.rules = METHODS, METHODS, {}
        self._answers = {}
        start = ["clone", "--bare", parent.folder] if parent else ["init", "--bare", "--initial-branch=main"]
        subprocess.run(["git", *start, "--quiet", "--template=", self.folder], env=GIT, check=True)
        github.repos[path] = self
        self.read_branches()

    @property
    def remote(self):
        return f"http://sam:{self.github.tokens['sam']}@127.0.0.1:{self.github.port}/{self.path}.git"

    @alone
    def open(self, branch, base="main", title="Some work", by="sam", source=None, text=""):
        pull = Pull(len(self.pulls) + 1, source or self, branch, base, title, by, self._now(), text)
        self._catch_up(pull)
        self.pulls[pull.number] = pull
        return pull.number

    def await_first_push(self):
        """Here a push is known when it ends."""

    @alone
    def status(self, commit, name, state, description=""):
        status = {"id": self.github.next_id(), "context": name, "state": STATES[state], "description": description}
        self.statuses.setdefault(commit, {})[name] = status

    @alone
    def check_run(
        self, commit, name, state, title=None, *, log=None, summary=None, workflow="CI", event="push", suite=0
    ):
        """The state may be one of GitHub's conclusions. With no workflow it is another app's. Gives its suite."""
        id, suite = self.github.next_id(), suite or self.github.next_id()
        self.runs[id] = {
            "id": id,
            "name": name,
            "head_sha": commit,
            "status": "in_progress" if state == "pending" else "completed",
            "conclusion": None if state == "pending" else STATES.get(state, state),
            "html_url": f"{self.github.url}/{self.path}/runs/{id}",
            "output": {"title": title, "summary": summary},
            "check_suite": {"id": suite},
            "app": {"slug": "github-actions" if workflow else "other-ci"},
        }
        if workflow:
            run = {"name": workflow, "workflow_id": sum(workflow.encode()), "event": event, "head_sha": commit}
            self.workflow_runs[suite] = {"check_suite_id": suite, **run}
        if log is not None:
            self.logs[id] = log
        return suite

    @alone
    def review(self, number, by, verdict, text="", lines=()):
        pull, id = self.pulls[number], self.github.next_id()
        review = {"id": id, "user": user(by), "state": VERDICTS[verdict], "body": text, "commit_id": pull.head}
        pull.reviews.append(review | ({} if verdict == "pending" else {"submitted_at": self._touch(pull)}))
        for path, line, words in lines:
            place = {"path": path, "line": line, "original_commit_id": pull.head, "pull_request_review_id": id}
            pull.lines.append(self._comment(by, words) | place)
        return id

    @alone
    def reply(self, number, review, by, text):
        """In the thread of that review's first line comment. On GitHub that is a review of its own."""
        first = next(line for line in self.pulls[number].lines if line["pull_request_review_id"] == review)
        self.review(number, by, "comments", "", [(first["path"], first["line"], text)])

    @alone
    def dismiss(self, number, review):
        next(each for each in self.pulls[number].reviews if each["id"] == review)["state"] = "DISMISSED"
        self._touch(self.pulls[number])

    @alone
    def comment(self, number, by, text):
        self.pulls[number].comments.append(comment := self._comment(by, text))
        self._touch(self.pulls[number])
        return comment["id"]

    @alone
    def close(self, number):
        self.pulls[number].closed_at = self._touch(self.pulls[number])

    @alone
    def reopen(self, number):
        self.pulls[number].closed_at = None
        self._touch(self.pulls[number])
        self._catch_up(self.pulls[number])

    @alone
    def draft(self, number):
        self.pulls[number].is_draft = True
        self._touch(self.pulls[number])

    @alone
    def merge(self, number, by="kim", delete_branch=False, method=None):
        """A rebase makes one commit here, as a squash does."""
        pull, method = self.pulls[number], method or self.methods[0]
        parents = ["-p", pull.base_commit, *(["-p", pull.head] if method == "merge" else [])]
        identity = ["-c", f"user.name={by}", "-c", f"user.email={by}@example.com"]
        made = self.git(*identity, "commit-tree", self.merged_tree(pull), *parents, "-m", f"{pull.title} (#{number})")
        self.git("update-ref", f"refs/heads/{pull.base}", made, pull.base_commit)
        pull.merged_by, pull.closed_at = by, self._touch(pull)
        if delete_branch:
            pull.source.git("update-ref", "-d", f"refs/heads/{pull.branch}")
        self.read_branches()
        return made

    @alone
    def pull(self, number):
        pull = self.pulls[number]
        changes = [line.split("\t") for line in self.about("diff", "--numstat", self.span(pull)).splitlines()]
        is_known = not pull.computing and not pull.closed_at
        return self.listed(pull) | {
            "merged": bool(pull.merged_by),
            "merged_by": user(pull.merged_by) if pull.merged_by else None,
            "mergeable": bool(self.merged_tree(pull)) if is_known else None,
            "mergeable_state": self.merge_state(pull) if is_known else "unknown",
            "comments": len(pull.comments),
            "review_comments": len(pull.lines),
            "commits": len(self.commits(pull)),
            "changed_files": len(changes),
            "additions": sum(int(added) for added, _, _ in changes if added != "-"),
            "deletions": sum(int(removed) for _, removed, _ in changes if removed != "-"),
        }

    def allow_only(self, method):
        self.methods = (method,)

    def protect(self, branch, approvals=1, checks=()):
        self.rules[branch] = approvals, checks

    @alone
    def rename(self, name):
        self.path = f"{self.path.partition('/')[0]}/{name}"
        self.github.repos[self.path] = self

    @alone
    def fork(self, by="eve"):
        fork = Repo(self.github, f"{by}/{self.path.replace('/', '-')}", self)
        fork.rights = {by: "admin"}
        return fork

    @alone
    def write(self, branch, files, message="Work", by="sam"):
        """Add new files in a commit that is made on the server. Gives the commit."""
        script = f"commit refs/heads/{branch}\ncommitter {by} <{by}@example.com> now\n{_data(message)}"
        script += f"from {self.branches[branch]}\n" if branch in self.branches else ""
        script += "".join(f"M 644 inline {path}\n{_data(text)}" for path, text in files.items())
        self.git("fast-import", "--quiet", "--date-format=now", input=script)
        self.read_branches()
        return self.branches[branch]

    def listed(self, pull):
        def side(repo, branch, commit):
            return {"ref": branch, "sha": commit, "repo": {"id": repo.id, "full_name": repo.path}}

        return {
            "number": pull.number,
            "html_url": f"{self.github.url}/{self.path}/pull/{pull.number}",
            "state": "closed" if pull.closed_at else "open",
            "title": pull.title,
            "body": pull.text,
            "user": user(pull.author),
            "draft": pull.is_draft,
            "head": side(pull.source, pull.branch, pull.head),
            "base": side(self, pull.base, pull.base_commit),
            "created_at": pull.created_at,
            "updated_at": pull.updated_at,
            "closed_at": pull.closed_at,
            "merged_at": pull.closed_at if pull.merged_by else None,
        }

    def commits(self, pull):
        log = self.about("log", "--reverse", "-z", "--format=%H %B", f"{pull.base_commit}..{pull.head}")
        return [{"sha": each[:40], "commit": {"message": each[41:].strip()}} for each in log.split("\0") if each]

    def span(self, pull):
        return f"{pull.base_commit}...{pull.head}"

    def merged_tree(self, pull):
        """Empty if it conflicts."""
        tree, _, conflicts = self.about("merge-tree", "--write-tree", pull.base_commit, pull.head).partition("\n")
        return "" if conflicts else tree

    def merge_state(self, pull):
        return "dirty" if not self.merged_tree(pull) else "blocked" if self.broken_rule(pull) else "clean"

    def broken_rule(self, pull):
        approvals, checks = self.rules.get(pull.base, (0, ()))
        verdicts = {each["user"]["login"]: each["state"] for each in pull.reviews if each["state"] != "COMMENTED"}
        if sum(state == "APPROVED" and login in self.rights for login, state in verdicts.items()) < approvals:
            return f"At least {approvals} approving review is required by reviewers with write access."
        missing = [name for name in checks if self.statuses.get(pull.head, {}).get(name, {}).get("state") != "success"]
        return f'Required status check "{missing[0]}" is expected.' if missing else ""

    def commit_at(self, ref):
        return self.branches.get(ref) or (ref if self.git("cat-file", "-t", ref, check=False) == "commit" else None)

    @alone
    def read_branches(self):
        listed = self.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        self.branches = dict(line.split() for line in listed.splitlines())
        for repo in set(self.github.repos.values()):
            for pull in repo.pulls.values():
                if self in (repo, pull.source) and not pull.closed_at:
                    repo._catch_up(pull)

    def git(self, *arguments, check=True, input=None):
        ran = subprocess.run(["git", *arguments], cwd=self.folder, env=GIT, input=input, capture_output=True, text=True)
        assert not (check and ran.returncode), ran.stderr
        return ran.stdout.removesuffix("\n")

    def about(self, *arguments):
        """For questions about commits, whose answers never change."""
        if arguments not in self._answers:
            self._answers[arguments] = self.git(*arguments, check=arguments[0] != "merge-tree")
        return self._answers[arguments]

    def _catch_up(self, pull):
        head, base = pull.source.branches.get(pull.branch), self.branches.get(pull.base)
        if not head or not base:
            pull.closed_at = self._touch(pull)
            return
        if (head, base) != (pull.head, pull.base_commit):
            pull.computing = 1
        if head != pull.head:
            if pull.source is not self:
                self.git("fetch", "--quiet", str(pull.source.folder), head)
            self.git("update-ref", f"refs/pull/{pull.number}/head", head)
            self._touch(pull)
        pull.head, pull.base_commit = head, base

    def _comment(self, by, text):
        return {"id": self.github.next_id(), "user": user(by), "body": text, "created_at": self._now()}

    def _touch(self, pull):
        pull.updated_at = self._now()
        return pull.updated_at

    def _now(self):
        return datetime.fromtimestamp(self.github.clock(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
