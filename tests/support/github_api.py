"""What the GitHub stand-in answers. Each method is named after its operation in GitHub's description."""

from dataclasses import dataclass, field

from tests.support.github_repo import user

LONGEST_DIFF = 20_000
NOT_ALLOWED = {"merge": "Merge commits", "squash": "Squash merges", "rebase": "Rebase merges"}


@dataclass
class Reply(Exception):
    status: int
    value: object = None
    headers: dict = field(default_factory=dict)


def refusal(status, message, **more):
    return Reply(status, {"message": message, "documentation_url": "https://docs.github.com/rest", **more})


def invalid(**cause):
    return refusal(422, "Validation Failed", errors=[{"resource": "PullRequest", **cause}])


class Call:
    def __init__(self, github, token, repo, parts, query, body, accept):
        self.github, self.repo, self.parts, self.query, self.body, self.accept = (
            github,
            repo,
            parts,
            query,
            body,
            accept,
        )
        self.login, self.is_fine_grained = github.owner_of(token), token.startswith("github_pat_")
        self.headers = {}

    def users_get_authenticated(self):
        self.headers |= {} if self.is_fine_grained else {"X-OAuth-Scopes": self.github.scopes}
        return {"login": self.login}

    def repos_get(self):
        names = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
        allowed = {name: method in self.repo.methods for method, name in names.items()}
        return {"id": self.repo.id, "full_name": self.repo.path, **(allowed if self.login in self.repo.rights else {})}

    def repos_get_collaborator_permission_level(self):
        if self.login not in self.repo.rights:
            raise refusal(403, "Must have push access to view collaborator permission.")
        if (login := self.parts["username"].lower()) not in self.github.tokens:
            raise refusal(404, f"{login} is not a user")
        return {"permission": self.repo.rights.get(login, "read"), "user": user(login)}

    def repos_get_combined_status_for_ref(self):
        statuses = list(self.repo.statuses.get(commit := self._commit(), {}).values())
        states = {status["state"] for status in statuses}
        state = "failure" if "failure" in states else "success" if states == {"success"} else "pending"
        return {"state": state, "sha": commit, "total_count": len(statuses), "statuses": self._page(statuses)}

    def checks_list_for_ref(self):
        self._require_classic_token()
        commit = self._commit()
        runs = [run for run in self.repo.runs.values() if run["head_sha"] == commit]
        if self.query.get("filter", "latest") == "latest":  # which holds within a suite
            runs = list({(run["check_suite"]["id"], run["name"]): run for run in runs}.values())
        return {"total_count": len(runs), "check_runs": self._page(runs[::-1])}

    def checks_get(self):
        self._require_classic_token()
        return self._found(self.repo.runs.get(int(self.parts["check_run_id"])))

    def actions_list_workflow_runs_for_repo(self):
        runs = [run for run in self.repo.workflow_runs.values() if run["head_sha"] == self.query["head_sha"]]
        return {"total_count": len(runs), "workflow_runs": self._page(runs[::-1])}

    def actions_download_job_logs_for_workflow_run(self):
        log = self._found(self.repo.logs.get(int(self.parts["job_id"])))
        raise Reply(302, headers={"Location": self.github.store(log)})

    def pulls_list(self):
        order = "updated_at" if self.query.get("sort") == "updated" else "created_at"
        pulls = sorted(map(self.repo.listed, self.repo.pulls.values()), key=lambda pull: (pull[order], pull["number"]))
        pulls = [pull for pull in pulls if self.query.get("state", "open") in ("all", pull["state"])]
        pulls = [pull for pull in pulls if self.query.get("base") in (None, pull["base"]["ref"])]
        direction = self.query.get("direction", "desc" if order == "created_at" else "asc")
        return self._page(pulls[::-1] if direction == "desc" else pulls)

    def pulls_get(self):
        pull = self._pull()
        if "diff" in self.accept:
            if (diff := self.repo.about("diff", self.repo.span(pull))).count("\n") > LONGEST_DIFF:
                raise refusal(406, f"Sorry, the diff exceeded the maximum number of lines ({LONGEST_DIFF})")
            return f"{diff}\n".encode()
        answer = self.repo.pull(pull.number)
        pull.computing = max(0, pull.computing - 1)
        return answer

    def pulls_create(self):
        branch, base = self.body["head"].rpartition(":")[2], self.body["base"]
        source = self.github.repos[self.body["head_repo"]] if "head_repo" in self.body else self.repo
        for name, is_there in (("head", branch in source.branches), ("base", base in self.repo.branches)):
            if not is_there:
                raise invalid(field=name, code="invalid")
        if source.branches[branch] == self.repo.branches[base]:
            raise invalid(code="custom", message=f"No commits between {base} and {branch}")
        for pull in self.repo.pulls.values():
            if (pull.source, pull.branch, pull.base, pull.closed_at) == (source, branch, base, None):
                raise invalid(code="custom", message=f"A pull request already exists for {self.body['head']}.")
        number = self.repo.open(branch, base, self.body["title"], self.login, source, self.body.get("body", ""))
        raise Reply(201, self.repo.pull(number))

    def pulls_merge(self):
        pull, method = self._pull(), self.body.get("merge_method", "merge")
        if self.login not in self.repo.rights:
            raise refusal(404, "Not Found")
        if self.body.get("sha", pull.head) != pull.head:
            raise refusal(409, "Head branch was modified. Review and try the merge again.")
        if pull.is_draft:
            raise refusal(405, "Pull Request is still a draft")
        if pull.closed_at or not self.repo.merged_tree(pull):
            raise refusal(405, "Pull Request is not mergeable")
        if method not in self.repo.methods or method not in self.repo.branch_methods:
            raise refusal(405, f"{NOT_ALLOWED[method]} are not allowed on this repository.")
        if (rule := self.repo.broken_rule(pull)) and self.repo.rights[self.login] != "admin":  # who passes unasked
            raise refusal(405, rule)
        made = self.repo.merge(pull.number, self.login, method=method)
        return {"sha": made, "merged": True, "message": "Pull Request successfully merged"}

    def pulls_list_commits(self):
        return self._page(self.repo.commits(self._pull())[:250])

    def pulls_list_reviews(self):
        return self._page(self._visible_reviews())

    def pulls_list_review_comments(self):
        visible = {None, *(review["id"] for review in self._visible_reviews())}
        return self._page([line for line in self._pull().lines if line["pull_request_review_id"] in visible])

    def issues_list_comments(self):
        return self._page(self._pull().comments)

    def _visible_reviews(self):
        return [each for each in self._pull().reviews if "submitted_at" in each or each["user"]["login"] == self.login]

    def _pull(self):
        return self._found(self.repo.pulls.get(int(self.parts.get("pull_number") or self.parts["issue_number"])))

    def _commit(self):
        known = (pull.head for pull in self.repo.pulls.values())
        ref = self.parts["ref"]
        return ref if ref in known else self._found(self.repo.commit_at(ref))

    def _found(self, thing):
        if thing is None:
            raise refusal(404, "Not Found")
        return thing

    def _require_classic_token(self):
        if self.is_fine_grained:
            raise refusal(403, "Resource not accessible by personal access token")

    def _page(self, items):
        size, number = min(int(self.query.get("per_page", 30)), 100), int(self.query.get("page", 1))
        return items[(number - 1) * size : number * size]
