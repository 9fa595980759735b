"""Turns that are shell commands, and their undoing, with real git and no gateway."""

import asyncio
import os
from itertools import count
from pathlib import Path

from bindings.sessions import Session
from gateway.contracts.settings import Settings
from gateway.projects.undoing.undos import Undos

_IDS = count()
_IDENTITY = {f"GIT_{who}_{what}": "sample" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
_GIT_STATE = (
    "git symbolic-ref -q HEAD; git rev-parse -q --verify HEAD; git ls-files -t --stage; git status --porcelain -uall;"
    "ls $(git rev-parse --git-dir) | grep -E '^(MERGE_HEAD|CHERRY_PICK_HEAD|rebase-)'"
)


async def sh(folder, line):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"} | _IDENTITY
    pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.DEVNULL}
    process = await asyncio.create_subprocess_shell(line, cwd=folder, env=environment, **pipes)
    return (await process.communicate())[0].decode(errors="replace").strip()


def files_of(folder):
    """Each file's permissions and bytes, or where it links to."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = set(folders) - {".git"}
        for path in (Path(parent, name) for name in (*folders, *names) if name != ".git"):
            if path.is_symlink():
                found[str(path.relative_to(folder))] = str(path.readlink())
            elif path.is_file():
                found[str(path.relative_to(folder))] = (path.stat().st_mode, path.read_bytes())
    return found


class Folder:
    def __init__(self, path, marks, orchestrator, key="s"):
        self.path, self.marks, self.session = path, marks, Session(key=key, agent="", folder=str(path))
        self.undos = Undos(Settings(), None, str, orchestrator, *[None] * (len(Undos.__annotations__) - 4))

    async def sh(self, line):
        return await sh(self.path, line)

    async def state(self, *repos):
        return files_of(self.path), [await sh(self.path / repo, _GIT_STATE) for repo in repos or ["."]]

    async def begin(self):
        self.last = f"id{next(_IDS)}"
        await self.marks.mark(self.session, self.last)

    async def end(self):
        await self.marks.since_mark(self.session, self.last, [])

    async def turn(self, line):
        await self.begin()
        await self.sh(line)
        await self.end()

    async def plan(self, pushes="no"):
        return await self.undos.plan(self.session, "plan", self.last, pushes)

    async def undo(self, pushes="no"):
        """Of the last turn or undo. Gives what was shown."""
        plan, id = await self.plan(pushes), f"id{next(_IDS)}"
        assert not plan.obstacles
        outcome = await self.undos.plan(self.session, id, self.last, pushes, plan.version)
        assert outcome.is_done, outcome.failure
        assert not outcome.kept
        self.last = id
        return "\n".join([*plan.effects, *plan.kept])
