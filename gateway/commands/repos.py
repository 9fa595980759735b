"""`!repo`: seeing and setting each repository's `base`, `setup` and `check`."""

import re
import time
import unicodedata

from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.git import Git
from gateway.projects.names import as_argument, pick_repo
from gateway.projects.ready.repos import KEYS, Key, RepoStore, Saved
from gateway.projects.ready.suggestions import suggest
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, fence, paragraphs, plain
from gateway.toolkit.masking import MASK, Masker
from gateway.toolkit.wording import ago, dotted, first_argument, nearest, straighten, unquote

LONGEST = 2000
"""Limit (projects, characters): One command or base saved with `!repo`."""
_NONE, _RESET = ("", "none", "off", "clear", "unset", "remove", "delete", "-"), ("reset", "default")
_WITHOUT = {"base": "the remote's default branch", "setup": "none", "check": "none"}
_EFFECT = {
    "base": "New builders start from it, and are compared with it.",
    "setup": "It runs in each new worktree. For a builder that exists, use `!setup BUILDER`.",
    "check": "It runs after each turn that changes the repository.",
}


class RepoCommands(Component):
    _mask: Masker
    _git: Git
    _repos: RepoStore

    def commands(self) -> list[Command]:
        summary, usage = "See or set a repository's base, setup and check", "[NAME] [base|setup|check VALUE|none|reset]"
        # Not slow, so that a start which follows it finds what it saved.
        return [Command("repo", summary, self.repo, usage, tool=True, aliases=("repos",))]

    async def repo(self, call: Call) -> Card:
        typed, rest = first_argument(call.text)
        sources = (await self._git.survey()).sources
        if not typed or (typed.lower() == "list" and typed not in sources):
            return await self._list(sources)
        if typed.lower() in KEYS and typed not in sources:
            raise Refused(f"Name the repository first: `!repo NAME {typed.lower()} VALUE`. See them with `!repo`.")
        word, value = re.fullmatch(r"(?i)(?:set\s+)?`?([^\s=:`]*)`?\s*[=:]?\s*(.*)", rest, re.DOTALL).groups()  # type: ignore[union-attr]
        # What was saved for one that has gone can still be removed.
        has_saved = any(each.repo == typed for each in (await self._repos.read()).saved)
        name = typed if has_saved and word else pick_repo(sources, typed.rstrip(":"))
        key = next((each for each in KEYS if each == word.lower()), None)
        if word and not key and word.lower() != "show":
            guess = nearest(word, KEYS)
            advice = f"Did you mean {code(guess)}?" if guess else "Use `base`, `setup` or `check`."
            raise Refused(f"A repository has no {code(word, 40)}. {advice}")
        return await self._set(call, name, key, as_meant(value)) if key and value else await self._show(name)

    async def _list(self, sources: list[str]) -> Card:
        repos, rows = await self._repos.read(), []
        for name in repos.names(sources):
            values = self._mask(repos.of(name)).model_dump()
            line = dotted(*(f"{key} {code(values[key], 60)}" for key in KEYS if values[key])) or "nothing set"
            missing = "" if name in sources else "⚠️ not in `repos/`"
            rows.append(Row(text=dotted(f"{code(name)}: {line}", missing)))
        if not rows:
            return Card(text="The workspace has no git repository. Clone one into `repos/`.")
        return Card(rows=tuple(rows), footer="`!repo NAME` shows one, with suggestions")

    async def _show(self, name: str) -> Card:
        repos, suggested = await self._repos.read(), suggest(await self._git.clues(name)).model_dump()
        values, saved = repos.of(name).model_dump(), {each.key: each for each in repos.saved if each.repo == name}
        blocks, actions, start = [code(name)], [], f"repo {as_argument(name)}"
        for key in KEYS:
            if key in saved:
                origin = f"set by {plain(saved[key].by)} {ago(saved[key].at)}"
            else:
                origin = "from the settings" if values[key] else ""
            if values[key]:
                blocks.append(f"**{key}**, {origin}:{self._exactly(values[key])}")
            elif suggested[key]:
                blocks.append(f"**{key}**: {dotted('none', origin)}. Suggested:{self._exactly(suggested[key])}")
                actions.append(Action(label=f"Save {key}", command=f"{start} {key} {suggested[key]}"))
            else:
                blocks.append(f"**{key}**: {dotted(_WITHOUT[key], origin)}")
        footer = f"Change one with {code(f'!{start} setup|check|base VALUE')}. `none` turns it off"
        return Card(text=paragraphs(*blocks), actions=tuple(actions), footer=footer)

    async def _set(self, call: Call, name: str, key: Key, value: str) -> Card:
        configured: str = getattr((await self._repos.read()).configured(name), key)
        word = value.lower().rstrip(".")
        value = configured if word in _RESET else "" if word in _NONE else _checked(key, value)
        shown = self._exactly(value) if value else f" {_WITHOUT[key]}"
        question = f"Set the {key} of {code(name)} to:{shown}"
        call.confirm(paragraphs(question, _EFFECT[key] if value else ""), implied=True, version=value)
        if key == "base":
            await self._choose_base(name, value)
        if value == configured:
            self._repos.forget(call.tx, name, key)
        else:
            await self._repos.save(call.tx, Saved(repo=name, key=key, value=value, by=call.person.name, at=time.time()))
        back = code(f"!repo {as_argument(name)} {key} reset")
        return Card(
            text=paragraphs(f"The {key} of {code(name)} is now:{shown}", _EFFECT[key] if value else ""),
            footer=f"This overrules the settings, until {back}" if configured not in ("", value) else "",
        )

    async def _choose_base(self, name: str, base: str) -> None:
        try:
            await self._git.choose_base(name, base)
        except Refused:
            if base:
                await self._git.choose_base(name, base, (await self._git.fetch([name], {name: base})).get(name, ""))

    def _exactly(self, value: str) -> str:
        """A line of code would lose its spaces and its end."""
        value = self._mask(value)
        return f" {code(value)}" if len(value) <= 80 and value == " ".join(value.split()) else f"\n{fence(value)}"


def as_meant(typed: str) -> str:
    """Without what a phone or a chat does to a command: curled quotes, joined dashes and dots, and wrapping."""
    text = "".join(each for each in typed if unicodedata.category(each) != "Cf")
    text = straighten("\n".join(text.splitlines())).replace("…", "...")
    if fenced := re.fullmatch(r"```(?:(?:sh|bash|shell|zsh|console)\n)?(.*)```", text, re.DOTALL):
        return fenced[1].strip().removeprefix("$ ")
    return unquote(text).removeprefix("$ ")


def _checked(key: Key, value: str) -> str:
    if len(value) > LONGEST:
        raise Refused(f"The limit is {LONGEST:,} characters. Put it in a script, and save the command that runs that.")
    if MASK in value or re.search(r"[\x00-\x08\x0b-\x1f\x7f]", value):
        raise Refused(f"That holds {code(MASK) if MASK in value else 'a control character'}. Type it again without.")
    if key == "base" and re.search(r"\s", value):
        raise Refused(f"{code(value)} is no branch's name. Give one, such as `develop`.")
    return value.removeprefix("refs/heads/") if key == "base" else value
