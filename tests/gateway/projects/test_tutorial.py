"""docs/tutorial.md, followed in a real terminal with real OpenCode, git and Gitea."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from tests.adapters.terminal.conftest import open_terminal  # noqa: F401
from tests.adapters.terminal.terminal import CTRL_D, PATCHBAY
from tests.support.model import ScriptedModel
from tests.support.opencode import offline_environment
from tests.support.road import BUILDER, MENDED, Shop, play

PAGE = (Path(__file__).parents[3] / "docs/tutorial.md").read_text()
TYPED = "".join(re.findall(r"(?ms)^```text\n(.*?)^```", PAGE)).splitlines()
SHOWN_AFTER_EACH = [
    "The check of shop is now",
    "A shopper with a coupon.*Reply approve",
    "rounded down.*Reply approve",
    "Repositories: shop.*Reply approve",
    "is now planned",
    "May the agent run this command.*Reply yes",
    "Allowed by.*all tests pass.*The check failed.*99 != 90",
    "May the agent run this command.*Reply yes",
    "✓ check passed",
    r"\+def total\(prices, off=0\)",
    "📬",
    "Merged shop#1.*as committed.*Reply yes",
    "is now committed.*“clean up”",
    "end its session.*Reply yes",
    f"Removed {BUILDER}",
]


@pytest.fixture
def model():
    with closing(ScriptedModel(default=play).start()) as model:
        yield model


@pytest.mark.timeout(300)
def test_its_steps_lead_from_an_idea_to_the_merge(open_terminal, model, gitea, tmp_path):  # noqa: F811
    shop = Shop(gitea, tmp_path)
    workspace = shop.make_workspace(tmp_path / "home/work")
    environment = offline_environment(tmp_path / "home", model.url, {"permission": {"webfetch": "deny"}})
    environment |= {"PATCHBAY_HTTP__PORT": "0", "PATCHBAY_PROJECTS__CHECK_PULLS_EVERY": "5"}

    def run(*arguments, dialogue):
        terminal = open_terminal([*PATCHBAY, *arguments], environment, cwd=tmp_path)
        for asked, answer in dialogue:
            terminal.expect(asked)
            terminal.type(answer)
        assert terminal.exit_code() == 0, terminal.text

    run("--yes", dialogue=[("Which folder.*: ", "~/work\r"), ("›", CTRL_D)])
    run("setup", "opencode", dialogue=[(r"Which OpenCode\?.*: ", "\r")])
    run("setup", "gitea", dialogue=[("address.*: ", f"{gitea.url}\r"), ("Token.*: ", f"{gitea.tokens['sam']}\r")])

    chat = open_terminal([*PATCHBAY, "--yes"], environment, cwd=tmp_path)
    chat.expect("›")
    for typed, shown in zip(TYPED, SHOWN_AFTER_EACH, strict=True):
        if typed == "merge":
            shop.run_ci()
            chat.expect("(?s)is ready to merge.*Reply “merge”")
        chat.type(f"{typed}\r")
        chat.expect(f"(?s){shown}")

    assert shop.on_main("cart.py") == (workspace / "repos/shop/cart.py").read_text() == MENDED
    assert "status: committed" in (workspace / ".ai/projectlist.md").read_text()
    assert not (workspace / ".builders" / BUILDER).exists()
    chat.type(CTRL_D)
    assert chat.exit_code() == 0
