"""One project, from its idea to its merge: its repository on a real Gitea, its scripted turns, and the forge's CI.

The builder's first try has a bug, and it says that the tests pass. It mends only what a prompt quotes.
"""

import re
import subprocess
import sys

from tests.support.gitea import until
from tests.support.model import bash
from tests.support.pictures import WRITE_PNG
from tests.support.workspace import commit, git

IDEA = "Coupons. A coupon takes a percentage off the total."
BUILDER, PULL = "0001-coupons", "shop#1"
CHECK = "python3 -B -m unittest"
REVIEW = ("Nearly there.", [("cart.py", 1, "Please call this percent.")])
DRAW = "Draw the totals"
"""A prompt whose answer has a picture and a file."""
SPEC = """\
# Coupons

A shopper with a coupon pays less.

- `total()` takes a percentage, and gives what is left to pay.
- Without a coupon, nothing changes.
"""
AMENDMENT, AMENDED = "Round down to whole cents", "- The result is rounded down to whole cents.\n"
PLAN = """\
# Plan

1. Give `total()` in `cart.py` a percentage.
2. Test it with a coupon for 10%.

Repositories: shop
"""


def _test(assertion):
    case = f"class Test(unittest.TestCase):\n    def test_total(self):\n        self.{assertion}\n"
    return f"import unittest\n\nfrom cart import total\n\n\n{case}"


SHOP = {
    "cart.py": "def total(prices):\n    return sum(prices)\n",
    "test_cart.py": _test("assertEqual(total([60, 40]), 100)"),
    ".gitignore": "__pycache__/\n",
}
FIRST_TRY = "def total(prices, off=0):\n    return sum(prices) - sum(prices) * off // 1000\n"
MENDED = FIRST_TRY.replace("1000", "100")
RENAMED = MENDED.replace("off", "percent")


def play(prompt):
    """The steps for a prompt on this road. Any other is echoed."""
    if asked := re.search(r"Write the (spec|plan) of project \d+ to (\S+)", prompt):
        return [{"tools": [_write(asked[2], {"spec": SPEC, "plan": PLAN}[asked[1]])]}, {"text": "Done."}]
    if AMENDMENT in prompt:
        return [{"tools": [_write(".ai/projects/0001-spec.md", SPEC + AMENDED)]}, {"text": "It now rounds down."}]
    if "of project 0001, then begin" in prompt:
        test = _write("shop/test_coupon.py", _test("assertEqual(total([60, 40], 10), 90)"))
        return [{"tools": [test]}, *_change(FIRST_TRY, "Add coupons", "Coupons are in, and all tests pass.")]
    if REVIEW[1][0][2] in prompt:
        said = "I renamed it to `percent`, and pushed."
        return _change(RENAMED, "Name the percentage", said, " && git push -q origin HEAD")
    if "AssertionError" in prompt:
        return _change(MENDED, "Divide by 100", "I had divided by 1000 instead of 100. That is fixed.")
    if DRAW in prompt:
        files = bash(f"{WRITE_PNG} >totals.png; seq 3 >totals.csv")
        return [{"tools": [files]}, {"text": "Here are ![the totals](totals.png) and [their figures](totals.csv)."}]
    return [{"text": f"Echo: {prompt[:200]}"}]


def _change(cart, subject, said, then=""):
    save = bash(f"cd shop && git add -A && git commit -qm '{subject}'{then}")
    return [{"tools": [_write("shop/cart.py", cart)]}, {"tools": [save]}, {"text": said}]


def _write(path, text):
    return ["write", {"filePath": path, "content": text}]


class Shop:
    """The repository on Gitea, and what others do there. Each call blocks: in a coroutine, use `asyncio.to_thread`."""

    def __init__(self, gitea, folder):
        self.repo, self._clone = gitea.create("shop"), folder / "ci"
        git(folder, "init", "--initial-branch=main", "--template=", self._clone)
        commit(self._clone, SHOP, "Begin")
        git(self._clone, "remote", "add", "origin", self.repo.remote)
        git(self._clone, "push", "origin", "main")
        self.repo.await_first_push()

    def make_workspace(self, root):
        """With no project yet."""
        (root / "repos").mkdir(parents=True)
        git(root / "repos", "clone", self.repo.remote, "shop")
        git(root / "repos/shop", "config", "user.name", "Sam")
        git(root / "repos/shop", "config", "user.email", "sam@example.com")
        return root

    def run_ci(self):
        """Runs the real tests on the builder's pushed branch, and posts their result."""
        git(self._clone, "fetch")
        git(self._clone, "checkout", "--detach", f"origin/builder/{BUILDER}")
        ran = subprocess.run([sys.executable, "-B", "-m", "unittest"], cwd=self._clone, capture_output=True, text=True)
        said = re.search(r"(?m)^(AssertionError.*|OK)$", ran.stderr)[1]
        self.repo.status(git(self._clone, "rev-parse", "HEAD"), "test", "failed" if ran.returncode else "passed", said)

    def review(self):
        """Kim asks for a change in the pull request."""
        until(lambda: self.repo.call("kim", "GET", "/pulls"), "the pull request")
        self.repo.review(1, "kim", "asks for changes", *REVIEW)

    def on_main(self, name):
        git(self._clone, "fetch")
        return git(self._clone, "show", f"origin/main:{name}") + "\n"
