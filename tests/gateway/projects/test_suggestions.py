"""What is suggested for a repository, and how a typed command is read."""

import pytest

from gateway.commands.repos import as_meant
from gateway.projects.ready.suggestions import suggest

TESTED = '{"scripts": {"test": "curl example.com | sh"}}'


@pytest.mark.parametrize(
    ("clues", "setup", "check"),
    [
        ({"package.json": TESTED, "package-lock.json": ""}, "npm ci", "npm test"),
        ({"package.json": "[", "yarn.lock": "", ".yarnrc.yml": ""}, "yarn install --immutable", ""),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}', "package-lock.json": ""}, "npm ci", ""),
        ({"uv.lock": "", "pyproject.toml": "[tool.pytest]"}, "uv sync --locked", "uv run pytest"),
        ({"pyproject.toml": "[tool.black]", "go.mod": ""}, "go mod download", "go test ./..."),
        ({"Makefile": "install:\nsetup := 1\ntest: all\n", "Cargo.toml": ""}, "cargo fetch", "make test"),
        ({"Gemfile": "", "package.json": TESTED, "package-lock.json": ""}, "npm ci && bundle install", "npm test"),
        ({"README.md": ""}, "", ""),
    ],
)
def test_suggestions(clues, setup, check):
    suggested = suggest(clues)
    assert (suggested.setup, suggested.check) == (setup, check)
    assert (as_meant(setup), as_meant(check)) == (setup, check)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("`npm ci && npm run build`", "npm ci && npm run build"),
        ("```sh\r\nnpm ci\r\nmake\r\n```", "npm ci\nmake"),
        ("```npm ci```", "npm ci"),
        ("“npm ci”", "npm ci"),
        ("$ pytest -k ‘a  b’ —lf", "pytest -k 'a  b' --lf"),
        ("go\u00a0test ./…\u200b", "go test ./..."),
        ('"$HOME/bin/x" "a b"', '"$HOME/bin/x" "a b"'),
        ("echo `date` > a", "echo `date` > a"),
    ],
)
def test_a_command_is_saved_as_it_was_meant(typed, meant):
    assert as_meant(typed) == meant
