"""Installs the other releases, and runs the contracts against each one that should pass, then this folder's tests."""

import os
import subprocess
import sys

from tests.releases.programs import FIT, TOO_OLD, prefix_of, server_of

CONTRACTS = ["tests/contracts/test_opencode_agent.py", "tests/contracts/test_workspaces.py", "-k", "not local"]


def passes(*arguments, **variables):
    return subprocess.run([sys.executable, "-m", "pytest", *arguments], env=os.environ | variables).returncode == 0


if __name__ == "__main__":
    servers = {program: str(server_of(program)) for program in (*FIT, *TOO_OLD)}
    results = [passes("tests/releases")]
    for program in FIT:
        print(program.label, flush=True)
        results.append(passes(*CONTRACTS, TRY_OPENCODE=servers[program], TRY_OPENCODE_PREFIX=prefix_of(program)))
    sys.exit(not all(results))
