"""A `setup` and a `check` that would suit a repository. Its files choose among our words, and never supply any."""

import json
import re
from collections.abc import Iterator, Mapping

from gateway.contracts.settings import RepoSettings

Clues = Mapping[str, str]
"""The files at a repository's top, with the text of those that say how it is built."""

_NODE = {
    "pnpm-lock.yaml": ("pnpm install --frozen-lockfile", "pnpm test"),
    "yarn.lock": ("yarn install --frozen-lockfile", "yarn test"),
    "bun.lock": ("bun install --frozen-lockfile", "bun run test"),
    "bun.lockb": ("bun install --frozen-lockfile", "bun run test"),
    "package-lock.json": ("npm ci", "npm test"),
    "npm-shrinkwrap.json": ("npm ci", "npm test"),
    "package.json": ("npm install --no-package-lock", "npm test"),
}
_VENV = "python3 -m venv .venv && .venv/bin/pip install"
_PYTHON = {
    "uv.lock": ("uv sync --locked", "uv run pytest"),
    "poetry.lock": ("poetry install", "poetry run pytest"),
    "pdm.lock": ("pdm sync", "pdm run pytest"),
    "Pipfile.lock": ("pipenv sync --dev", "pipenv run pytest"),
    "requirements-dev.txt": (f"{_VENV} -r requirements-dev.txt", ".venv/bin/python -m pytest"),
    "requirements.txt": (f"{_VENV} -r requirements.txt", ".venv/bin/python -m pytest"),
    "pyproject.toml": (f"{_VENV} -e .", ".venv/bin/python -m pytest"),
}
_OTHERS = {
    "Cargo.toml": ("cargo fetch", "cargo test"),
    "go.mod": ("go mod download", "go test ./..."),
    "mix.exs": ("mix deps.get", "mix test"),
    "gradlew": ("", "./gradlew check"),
    "mvnw": ("", "./mvnw verify"),
    "pom.xml": ("", "mvn verify"),
    "pubspec.yaml": ("dart pub get", "dart test"),
    "Package.swift": ("swift package resolve", "swift test"),
}


def suggest(clues: Clues) -> RepoSettings:
    """A recipe of the repository's own stands for all its languages."""
    found = [*_of_node(clues), *_of_python(clues), *_of_others(clues)]
    setup, check = (" && ".join(filter(None, (each[column] for each in found))) for column in (0, 1))
    return RepoSettings(
        setup=_recipe(clues, "setup", "bootstrap", "deps") or setup, check=_recipe(clues, "check", "test") or check
    )


def _recipe(clues: Clues, *targets: str) -> str:
    """Never `install`, which puts the program on the machine."""
    for name, text in clues.items():
        program = {"makefile": "make", "gnumakefile": "make", "justfile": "just"}.get(name.lower())
        for target in targets if program else ():
            if re.search(rf"^{target} *:(?!:?=)", text, re.MULTILINE):
                return f"{program} {target}"
    return ""


def _first(table: Mapping[str, tuple[str, str]], clues: Clues) -> list[tuple[str, str]]:
    return [commands for name, commands in table.items() if name in clues][:1]


def _of_node(clues: Clues) -> Iterator[tuple[str, str]]:
    test = _script(clues.get("package.json", ""), "test")
    for setup, check in _first(_NODE, clues):
        if ".yarnrc.yml" in clues:
            setup = setup.replace("yarn install --frozen-lockfile", "yarn install --immutable")
        yield setup, check if test and "no test specified" not in test else ""


def _of_python(clues: Clues) -> Iterator[tuple[str, str]]:
    has_pytest = {"pytest.ini", "conftest.py"} & set(clues) or any("pytest" in text for text in clues.values())
    for setup, check in _first(_PYTHON, clues):
        if setup.endswith("-e .") and not re.search(r"^\[(project|build-system)]", clues["pyproject.toml"], re.M):
            continue  # it only holds some tool's settings
        yield setup + (" pytest" if has_pytest and setup.endswith("-e .") else ""), check if has_pytest else ""


def _of_others(clues: Clues) -> Iterator[tuple[str, str]]:
    yield from _first(_OTHERS, clues)
    if "Gemfile" in clues:
        yield "bundle install", "bundle exec rspec" if ".rspec" in clues else ""
    if "composer.json" in clues:
        yield "composer install", "composer test" if _script(clues["composer.json"], "test") else ""


def _script(manifest: str, name: str) -> str:
    try:
        return str(json.loads(manifest.removeprefix("\ufeff"))["scripts"][name])
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
