"""What the forges' tests and the demo need. Run as a module, it installs what is missing, if it can."""

from gateway.cli.install import advice, install, is_installed, ways_to_install
from gateway.contracts.errors import Refused
from gateway.contracts.programs import Program
from gateway.toolkit.programs import find

GITEA = Program("Gitea", ("gitea",), conda="gitea=1.25.5")


def provide(program):
    if not is_installed(program):
        if not (ways := ways_to_install(program)):
            raise SystemExit(f"This needs {program.label}. {advice(program)}")
        print(f"Installing {program.label} from {ways[0].source}")
        install(program, ways[0])
    return find(program) if program.commands else None


if __name__ == "__main__":
    try:
        provide(GITEA)
    except SystemExit:  # most of the demo and of the tests can do without it, and the rest says what it lacks
        pass
    except Refused as error:
        print(f"Going on without Gitea. {error}")
