"""A real Gitea on loopback, and what other people do there."""

import base64
import getpass
import itertools
import os
import socket
import subprocess
import time
from pathlib import Path

import httpx

from tests.support.forge_programs import GITEA, provide

USERS = ("sam", "kim", "eve")
"""The owner, whose token the gateway has; someone who can write; and a stranger. None is an administrator."""
PASSWORD = "a-password-for-tests"
STATES = {"passed": "success", "failed": "failure", "pending": "pending"}
VERDICTS = {"approves": "APPROVED", "asks for changes": "REQUEST_CHANGES", "comments": "COMMENT", "pending": "PENDING"}
METHODS = {
    "merge": "allow_merge_commits",
    "squash": "allow_squash_merge",
    "rebase": "allow_rebase",
    "rebase-merge": "allow_rebase_explicit",
    "fast-forward-only": "allow_fast_forward_only_merge",
}


def until(look, what, within=60):
    deadline = time.monotonic() + within
    while not (found := look()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.05)
    return found


class Gitea:
    def __init__(self, folder):
        self.folder, self.tokens = Path(folder), {}
        self._owners = itertools.count(1)

    def start(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._configure()
        command = [provide(GITEA), "--work-path", self.folder, "--config", self.folder / "app.ini", "web"]
        with (self.folder / "gitea.log").open("w") as log:
            environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "USER": getpass.getuser()}
            self._process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
        self._http = httpx.Client(base_url=f"{self.url}/api/v1", trust_env=False, verify=False, timeout=60)
        try:
            until(self._answers, "Gitea to start")
            self._add_users()
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        self._http.close()
        self._process.kill()
        self._process.wait()

    @property
    def settings(self):
        return {"url": self.url, "token": self.tokens["sam"]}

    def create(self, name, private=False):
        """An empty repository. Each has an owner of its own, so that any name can be used again."""
        owner = f"acme{next(self._owners)}"
        self.call("sam", "POST", "/orgs", {"username": owner})
        self.call("sam", "POST", f"/orgs/{owner}/repos", {"name": name, "default_branch": "main", "private": private})
        repo = Repo(self, f"{owner}/{name}")
        repo.call("sam", "PUT", "/collaborators/kim", {"permission": "write"})
        return repo

    def token(self, user, scopes=("all",)):
        wanted = {"name": os.urandom(6).hex(), "scopes": scopes}
        made = self._http.post(f"/users/{user}/tokens", json=wanted, auth=(user, PASSWORD))
        return made.raise_for_status().json()["sha1"]

    def request(self, by, method, path, body=None):
        return self._http.request(method, path, json=body, headers={"Authorization": f"token {self.tokens[by]}"})

    def call(self, by, method, path, body=None):
        response = self.request(by, method, path, body)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def _configure(self):
        sections = {
            "server": {
                "HTTP_ADDR": "127.0.0.1",
                "HTTP_PORT": self.port,
                "ROOT_URL": f"{self.url}/",
                "DISABLE_SSH": True,
                "OFFLINE_MODE": True,
            },
            "database": {"DB_TYPE": "sqlite3", "SQLITE_JOURNAL_MODE": "WAL", "SQLITE_TIMEOUT": 20_000},
            "security": {"INSTALL_LOCK": True, "PASSWORD_HASH_ALGO": "pbkdf2_v1", "DISABLE_WEBHOOKS": True},
            "cron": {"ENABLED": False},
            "cron.update_checker": {"ENABLED": False},
            "mirror": {"ENABLED": False},
            "repository": {"DISABLE_MIGRATIONS": True},
            "indexer": {"ISSUE_INDEXER_TYPE": "db"},
            "queue": {"TYPE": "channel"},
            "queue.pr_patch_checker": {"TYPE": "level"},  # on a busy machine, a channel can leave one checking for good
            "log": {"LEVEL": "Warn"},
        }
        lines = [f"RUN_USER = {getpass.getuser()}", "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true"]
        for name, values in sections.items():
            lines += [f"[{name}]", *(f"{key} = {value}" for key, value in values.items())]
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "app.ini").write_text("\n".join(lines) + "\n")

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "gitea.log").read_text()
        try:
            return self._http.get("/version").is_success
        except httpx.TransportError:
            return False

    def _add_users(self):
        """Through the sign-up form, which is quicker than a run of the program for each. The first is made an admin."""
        for user in ("boss", *USERS):
            form = {"user_name": user, "email": f"{user}@example.com", "password": PASSWORD, "retype": PASSWORD}
            self._http.post(f"{self.url}/user/sign_up", data=form)
            self._http.cookies.clear()
            self.tokens[user] = self.token(user)


class Repo:
    def __init__(self, gitea, path):
        self.gitea, self.path = gitea, path

    @property
    def remote(self):
        return f"http://sam:{self.gitea.tokens['sam']}@127.0.0.1:{self.gitea.port}/{self.path}.git"

    def call(self, by, method, path, body=None):
        return self.gitea.call(by, method, f"/repos/{self.path}{path}", body)

    def open(self, branch, base="main", title="Some work", by="sam"):
        self.await_first_push()
        return self.call(by, "POST", "/pulls", {"head": branch, "base": base, "title": title})["number"]

    def await_first_push(self):
        """Gitea takes a repository for empty until a moment after that."""
        until(lambda: not self.call("sam", "GET", "")["empty"], "the first push")

    def status(self, commit, name, state, description=""):
        body = {"context": name, "state": STATES[state], "description": description}
        self.call("kim", "POST", f"/statuses/{commit}", body)

    def review(self, number, by, verdict, text="", lines=()):
        """The verdict is one of the contract's, or "pending" for a review that is not submitted."""
        comments = [{"path": path, "new_position": line, "body": words} for path, line, words in lines]
        body = {"event": VERDICTS[verdict], "body": text, "comments": comments}
        return self.call(by, "POST", f"/pulls/{number}/reviews", body)["id"]

    def reply(self, number, review, by, text):
        """In the thread of that review's first line comment, which only the web page can do."""
        first = self.call(by, "GET", f"/pulls/{number}/reviews/{review}/comments")[0]
        form = {"origin": "timeline", "side": "proposed", "line": first["position"], "path": first["path"]}
        form |= {"reply": review, "single_review": "true", "content": text}
        with httpx.Client(base_url=self.gitea.url, trust_env=False, verify=False) as browser:
            browser.post("/user/login", data={"user_name": by, "password": PASSWORD}, follow_redirects=True)
            form["_csrf"] = browser.cookies["_csrf"]
            browser.post(f"/{self.path}/pulls/{number}/files/reviews/comments", data=form).raise_for_status()

    def dismiss(self, number, review):
        self.call("sam", "POST", f"/pulls/{number}/reviews/{review}/dismissals", {"message": "Out of date"})

    def comment(self, number, by, text):
        return self.call(by, "POST", f"/issues/{number}/comments", {"body": text})["id"]

    def close(self, number):
        self.call("kim", "PATCH", f"/pulls/{number}", {"state": "closed"})

    def reopen(self, number):
        self.call("kim", "PATCH", f"/pulls/{number}", {"state": "open"})

    def draft(self, number):
        self.call("sam", "PATCH", f"/pulls/{number}", {"title": f"WIP: {self.pull(number)['title']}"})

    def merge(self, number, by="kim", delete_branch=False):
        until(lambda: self.pull(number)["mergeable"], "it to be mergeable")
        body = {"Do": self.call(by, "GET", "")["default_merge_style"], "delete_branch_after_merge": delete_branch}
        self.call(by, "POST", f"/pulls/{number}/merge", body)

    def pull(self, number):
        return self.call("sam", "GET", f"/pulls/{number}")

    def allow_only(self, method):
        allowed = {key: name == method for name, key in METHODS.items()}
        self.call("sam", "PATCH", "", {"has_pull_requests": True, "default_merge_style": method, **allowed})

    def protect(self, branch, approvals=1, checks=()):
        rule = {"rule_name": branch, "required_approvals": approvals, "enable_push": True}
        rule |= {"enable_status_check": bool(checks), "status_check_contexts": list(checks)}
        self.call("sam", "POST", "/branch_protections", rule)

    def rename(self, name):
        self.path = self.call("sam", "PATCH", "", {"name": name})["full_name"]

    def fork(self, by="eve"):
        name = self.path.replace("/", "-")
        return Repo(self.gitea, self.call(by, "POST", "/forks", {"name": name})["full_name"])

    def write(self, branch, files, message="Work", by="sam"):
        """Add new files in a commit that is made on the server. Gives the commit."""
        added = [
            {"operation": "create", "path": path, "content": base64.b64encode(text.encode()).decode()}
            for path, text in files.items()
        ]
        made = self.call(by, "POST", "/contents", {"branch": branch, "message": message, "files": added})
        return made["commit"]["sha"]
