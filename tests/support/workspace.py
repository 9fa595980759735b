"""A workspace as the owner keeps it: a project list, plans, and repositories with remotes."""

import asyncio
import os
import shutil
import subprocess
from pathlib import Path

from gateway.cli.install import install, ways_to_install
from gateway.contracts.programs import Program
from gateway.contracts.workspace import Ran
from gateway.toolkit.programs import find, require

TASK = Program("go-task", ("task", "go-task"), conda="go-task", brew="go-task")
LIST = """\
# Projects

```yaml
projects:
  - id: "0012"
    title: "Slack gateway"   # the first one
    summary: "Talk to agents from Slack"
    status: planned
    repos: [ai-dev]
    files:
      spec: .ai/projects/ai-dev/gateway/spec.md
      plan: .ai/projects/ai-dev/gateway/plan.md
      review: null

  - id: "0013"
    title: "Market maker"
    status: planned
    repos: [web]
    files:
      spec: .ai/projects/ai-dev/market/spec.md

  - id: "0014"
    title: "Ironman Training"
    status: planned
    files:
      plan: .ai/projects/tri-training/build/plan.md

  - id: "0015"
    title: "Rate limits"
    status: conceived
    repos: [web]
    files:
      spec: .ai/projects/ai-dev/limits/spec.md
```
"""
FILES = {
    ".ai/projectlist.md": LIST,
    ".ai/projects/ai-dev/gateway/spec.md": "# Gateway\n",
    ".ai/projects/ai-dev/limits/spec.md": "# Rate limits\n\nTen a second.\n",
    ".gitignore": "repos/\n",
}


def go_task():
    if not find(TASK):
        ways = ways_to_install(TASK)
        assert ways, "These tests need go-task. Install it, so that `task` is on PATH."
        install(TASK, ways[0])
    return require(TASK)


def _environment():
    # The person's own git settings could sign commits or run hooks.
    return {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *arguments):
    identity = ["-c", "user.name=Sample", "-c", "user.email=sample@example.com"]
    result = subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=folder, env=_environment(), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def commit(folder, files, message="Work"):
    write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--message", message)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


class Site:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.root, self.remotes = self.folder / "src", self.folder / "remotes"
        self.list, self.builders, self.repos = (
            self.root / ".ai/projectlist.md",
            self.root / ".builders",
            self.root / "repos",
        )

    def create(self):
        _init(self.root, FILES)
        os.utime(self.list, (0, 0))
        for name in ("ai-dev", "web"):
            _init(self.repos / name, {"README.md": f"# {name}\n", ".gitignore": "build/\n"})
            git(self.folder, "init", "--bare", "--initial-branch=main", self.remotes / f"{name}.git")
            git(self.repos / name, "remote", "add", "origin", self.remotes / f"{name}.git")
            git(self.repos / name, "push", "--set-upstream", "origin", "main")
        for name in ("src", "remotes"):
            shutil.copytree(self.folder / name, self.folder / "as-new" / name)
        return self

    def reset(self):
        for name in ("src", "remotes"):
            shutil.rmtree(self.folder / name)
            shutil.copytree(self.folder / "as-new" / name, self.folder / name)
        return self

    async def run(self, folder, script):
        """What a workspace does with a script, in a plain `sh`."""
        command = ["sh", "-c", script.source, "sh", *script.arguments]
        options = {"cwd": folder, "env": _environment(), "input": script.input, "capture_output": True}
        ran = await asyncio.to_thread(subprocess.run, command, **options)
        return Ran(ran.returncode, ran.stdout, ran.stderr.decode())

    def edit(self, old, new):
        text = self.list.read_text()
        assert old in text
        self.save(text.replace(old, new, 1))

    def save(self, text):
        """As if long ago, so that nothing waits for the list to rest."""
        self.list.write_text(text)
        os.utime(self.list, (0, 0))

    def list_changes(self):
        diff = git(self.root, "diff", "--unified=0", "--", self.list).splitlines()[4:]
        return [line for line in diff if not line.startswith("@@")]

    def branches(self, repo):
        return git(self.repos / repo, "branch", "--format=%(refname:short)").split()

    def built(self):
        """All that is in `.builders/`, hidden files too."""
        return sorted(path.name for path in self.builders.glob("*"))


def _init(folder, files):
    folder.mkdir(parents=True)
    git(folder, "init", "--initial-branch=main", "--template=")
    git(folder, "config", "user.name", "Sample")
    git(folder, "config", "user.email", "sample@example.com")
    commit(folder, files, "Begin")
