"""Each family of keys is spelled in one module, and every write goes through the store."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[3]
MIGRATION = "gateway/people/upgrade.py"
READS = {
    *("get", "mget", "exists", "ttl", "scan_iter", "hget", "hgetall", "hvals", "hlen", "hexists", "lrange", "lindex"),
    *("llen", "smembers", "sismember", "scard", "zrange", "zrevrange", "zrevrangebyscore", "xrange", "xrevrange"),
    *("pipeline", "pubsub", "pubsub_numsub", "register_script", "hmget"),
}
NO_KEYS = {"agent:", "project:", "outside:"}
"""They begin the names of leases, caps and topics."""
SHARED_BEGINNINGS = {"shown:"}
"""Unrelated keys that released data spells alike."""
KEY_ARGUMENT = {"do": 1, "expect": 1, "when": 1, "unless": 1, "write": 1, "put": 0, "append": 0, "rank": 0}
KEY_ARGUMENT |= dict.fromkeys(READS, 0)


def modules():
    for path in sorted((*ROOT.glob("gateway/**/*.py"), *ROOT.glob("bindings/*.py"))):
        name = str(path.relative_to(ROOT))
        if not name.startswith(("gateway/cli", "gateway/config", "gateway/toolkit", "gateway/contracts")):
            yield name, ast.parse(path.read_text())


def calls_on(tree, receiver):
    for node in ast.walk(tree):
        is_method = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
        if is_method and re.search(rf"(\b|_)({receiver})$", ast.unparse(node.func.value)):
            yield node.func.attr, node.args


def families_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr) and (found := re.match(r"f.([a-z-]+:)[{a-z]", ast.unparse(node))):
            yield found[1]
    for method, arguments in calls_on(tree, "tx|redis|store"):
        for key in arguments[KEY_ARGUMENT.get(method, 1) :][:1]:
            if isinstance(key, ast.Constant) and isinstance(key.value, str):
                yield re.sub(":.*", ":", key.value)


def test_each_family_of_keys_has_one_owner():
    owners = defaultdict(set)
    for name, tree in modules():
        for family in families_in(tree) if name != MIGRATION else ():
            owners[family].add(name)

    assert owners["home:"] == owners["at-desk:"] == {"gateway/state/whereabouts.py"}
    assert {family for family, names in owners.items() if len(names) > 1} == NO_KEYS | SHARED_BEGINNINGS


def test_only_the_store_writes():
    used = {(name, method) for name, tree in modules() for method, _ in calls_on(tree, "redis")}
    upkeep = ("bindings/store.py", "gateway/state/redis_server.py", "gateway/state/redis_files.py")

    assert ("bindings/sessions.py", "hgetall") in used
    assert {(name, method) for name, method in used if method not in READS and name not in upkeep} == set()
