"""What the stand-in hub holds at first. `sam` owns the token."""

BEFORE = "def add(a, b):\n    return a + b\n\n\ndef divide(a, b):\n    return a / b\n"
AFTER = BEFORE.replace("    return a / b", "    if b == 0:\n        return None\n    return a / b")


def proposal(number, title, author="ann", source="topic", **fields):
    """`base` and `projected` are the two sides, as path: text, and `renames` is new path: old path."""
    return {
        "number": number,
        "title": title,
        "state": "open",
        "author": {"login": author},
        "source": source,
        "target": "main",
        "head": f"{number:02}c0ffee00112233",
        "description": None,
        "draft": False,
        "landable": False,
        "blockers": ["needs a sealed approval"],
        "approvals": [],
        "checks": [{"name": "unit", "state": "passed"}],
        "changes": [{"hash": "a1b2c3d4e5f6", "message": f"{title}\n\nMore.", "signature": "signed"}],
        "base": {},
        "projected": {},
        "renames": {},
        "comments": [],
        "reviews": [],
    } | fields


def issue(number, title, **fields):
    defaults = {"state": "open", "author": "ann", "assignees": [], "body": "", "timeline": []}
    return {"number": number, "title": title} | defaults | fields


def waiting_run(id, job="deploy"):
    jobs = [
        {"id": 1, "name": "build", "state": "passed"},
        {"id": 2, "name": job, "state": "queued", "approval": "waiting"},
    ]
    return {"id": id, "name": "release", "state": "running", "bookmark": "main", "jobs": jobs}


def pin(repo, upstream, consumer, **fields):
    return {"repo": repo, "upstream": upstream, "consumer": consumer, "follows": True, "behind": 0} | fields


def empty_repo():
    lists = {name: [] for name in ("proposals", "issues", "runs", "tests", "releases", "tags", "changes")}
    return lists | {"diffusion": {"takes_from": [], "diffuses_to": []}, "trust": {}}


def sample_repo():
    guard = proposal(
        7,
        "Guard against zero",
        description="Dividing by zero no longer raises.",
        base={"src/calc.py": BEFORE, "old notes.md": "# Notes\n", "legacy.py": "pass\n"},
        projected={"src/calc.py": AFTER, "docs/my notes #1.md": "# Notes\n", "NEWS": "Safer division"},
        renames={"docs/my notes #1.md": "old notes.md"},
        comments=[
            {"id": 71, "author": "bob", "body": "Why not raise?", "path": "src/calc.py", "line": 7},
            {"id": 72, "author": "bob", "body": "A typo", "path": "src/calc.py", "line": None, "resolved": True},
        ],
    )
    approved = {"approvals": [{"user": "sam", "sealed": True}], "landable": True, "blockers": []}
    cases = [
        {"name": "test_add", "result": "passed", "seconds": 0.01},
        {"name": "test_zero", "result": "failed", "seconds": 0.2, "message": "None != 0", "output": "Traceback"},
    ]
    asset = {"name": "calc.tar.gz", "size": 4096, "downloads": 3}
    trust = {
        "signature": "valid",
        "signer": "ann",
        "authors": [{"login": "ann", "signed": 4, "sealed": 2, "unsigned": 1, "revoked": 0, "invalid": 0}],
        "builds": [{"asset": "calc.tar.gz", "run": 30, "built_tagged_state": False}],
        "audit": [{"name": "licences", "verdict": "passed"}],
    }
    return {
        "proposals": [proposal(9, "Tidy up", "bob", **approved), proposal(8, "Add powers", "sam", "powers"), guard],
        "issues": [issue(5, "Slow start"), issue(3, "Wrong rounding", assignees=["sam"], body="0.1 + 0.2")],
        "runs": [{"id": 40, "name": "ci", "state": "queued", "bookmark": "powers", "jobs": []}],
        "tests": [{"id": 11, "bookmark": "powers", "suites": [{"name": "unit", "cases": cases}]}],
        "releases": [
            {"tag": "v1.1-rc1", "title": "Preview", "prerelease": True, "at": "2026-03-01T10:00:00Z"},
            {"tag": "v1.0", "title": "First", "prerelease": False, "at": "2026-01-05T10:00:00Z", "assets": [asset]},
        ],
        "tags": [{"name": name, "message": f"Calc {name}"} for name in ("v2.0-rc1", "v1.1", "v1.1-rc1", "v1.0")],
        "changes": [
            {"hash": "dddddddddddd", "message": "Start on 2", "tag": "v2.0-rc1"},
            {"hash": "cccccccccccc", "message": "Add powers\n\nAt last.", "tag": "v1.1"},
            {"hash": "bbbbbbbbbbbb", "message": "Fix rounding", "tag": "v1.1-rc1"},
            {"hash": "aaaaaaaaaaaa", "message": "Begin", "tag": "v1.0"},
        ],
        "diffusion": {
            "takes_from": [pin("acme/maths", "untested", "passes", behind=2, bump=9)],
            "diffuses_to": [
                pin("acme/frozen", "passes", "failing", follows=False),
                pin("acme/shop", "passes", "failing", behind=1, bump=4),
            ],
        },
        "trust": {"v1.0": trust, "v1.1-rc1": trust},
    }
