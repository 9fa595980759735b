"""The project that the demo takes to its merge: its two repositories, and its builder's scripted turns."""

import re

from tests.support.model import bash
from tests.support.workspace import commit, git

START = "/builder start 1"
BUILDER = "0001-coupons"
SPEC = ".ai/projects/shop/coupons/spec.md"
LIST = f"""\
# Projects

```yaml
projects:
  - id: "0001"
    title: "Coupons"
    summary: "A coupon takes a percentage off the total"
    status: planned
    repos: [api, web]
    files:
      spec: {SPEC}
```
"""


def _test(module, assertion):
    case = f"class Test(unittest.TestCase):\n    def test_it(self):\n        self.{assertion}\n"
    return f"import unittest\n\nimport {module}\n\n\n{case}"


REPOS = {
    "api": {
        "cart.py": "def total(prices):\n    return sum(prices)\n",
        "test_cart.py": _test("cart", "assertEqual(cart.total([60, 40]), 100)"),
    },
    "web": {
        "page.py": 'def label(total):\n    return f"Total: {total}"\n',
        "test_page.py": _test("page", 'assertIn("100", page.label(100))'),
    },
}
FIRST_TRY = {
    "api/cart.py": "def total(prices, percent=0):\n    return sum(prices) * percent // 100\n",
    "api/test_coupon.py": _test("cart", "assertEqual(cart.total([60, 40], percent=10), 90)"),
    "web/page.py": 'def label(total, c=0):\n    return f"Total: {total}" + (f" ({c}% off)" if c else "")\n',
    "web/test_coupon.py": _test("page", 'assertIn("10% off", page.label(90, 10))'),
}
SUBTRACTED = FIRST_TRY["api/cart.py"].replace("* percent", "* (100 - percent)")
REVIEW = ("Nearly there. Please give c a real name.", [("page.py", 1, "Call this percent, as the API does.")])
RENAMED = re.sub(r"\bc\b", "percent", FIRST_TRY["web/page.py"])
ON_MAIN = {"page.py": REPOS["web"]["page.py"].replace("{total}", "${total}")}
RESOLVED = RENAMED.replace("{total}", "${total}")
LOST = f"""\
That reached the model, since a word presses a button only on the message right above it.

- `{START}` starts the builder.
- `/pr open 1` opens its pull requests, and `/pr` shows them, with what to type for each.
- `/land 1` merges those that are ready.
- `/project 1 status committed` and `/builder cleanup 1` finish it."""


def add_to(workspace):
    """The tour's repository becomes the root of a workspace."""
    ignored = (workspace / ".gitignore").read_text() + "repos/\n.builders/\n"
    spec = "# Coupons\n\nThe API takes a percentage off the total, and the page shows it.\n"
    commit(workspace, {".ai/projectlist.md": LIST, SPEC: spec, ".gitignore": ignored}, "Plan coupons")
    for name, files in REPOS.items():
        git(workspace, "init", "--initial-branch=main", "--template=", folder := workspace / "repos" / name)
        git(folder, "config", "user.name", "Sam")
        git(folder, "config", "user.email", "sam@example.com")
        commit(folder, files | {".gitignore": "__pycache__/\n"}, "Begin")


def play(prompt):
    """The steps for a prompt of this project's, else None. It mends only what the prompt quotes."""
    if "Mend the pull request" in prompt:
        return _mend(prompt)
    if "of project 0001, then begin" in prompt:
        commits = [bash(f"cd {name} && git add -A && git commit -qm 'Add coupons'") for name in REPOS]
        done = "Coupons are committed in api and web, each with a test. I have not run the tests."
        return [{"tools": [_write(*file) for file in FIRST_TRY.items()]}, {"tools": commits}, {"text": done}]
    if re.fullmatch(r"\W*(open|fix|merge|land|yes|clean ?up)( it)?\W*", prompt, re.IGNORECASE):
        return [{"text": LOST}]
    return None


def _mend(prompt):
    if "conflicts with `main`" in prompt:
        merge = {"tools": [bash("cd web && git fetch -q && git merge origin/main; git status --short")]}
        said = "I merged main, kept both Kim's dollar sign and the discount, and pushed."
        return [merge, *_change("web/page.py", RESOLVED, "Merge main", said)]
    if REVIEW[1][0][2] in prompt:
        return _change("web/page.py", RENAMED, "Name the percentage", "I renamed c to percent, and pushed.")
    if "AssertionError" in prompt:
        said = "total() gave the discount, and not what is left to pay. I fixed that, and pushed."
        return _change("api/cart.py", SUBTRACTED, "Subtract the discount", said)
    return [{"text": "This demo's model is scripted, and has no script for that repair."}]


def _change(path, text, subject, said):
    push = f"cd {path.partition('/')[0]} && git commit -qam '{subject}' && git push -q origin HEAD"
    return [{"tools": [_write(path, text)]}, {"tools": [bash(push)]}, {"text": said}]


def _write(path, text):
    return ["write", {"filePath": path, "content": text}]
