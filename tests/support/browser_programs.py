"""The programs that browser tests drive. Run as a module, it installs those that are missing."""

from gateway.cli.install import advice, install, run, ways_to_install
from gateway.contracts.programs import Program
from gateway.toolkit.programs import find, own_folder

# Pinned, since the tests' selectors are internal to VS Code.
CODE_SERVER = Program("code-server", ("code-server",), conda="code-server=4.114.0")
CHROMIUM = Program("Chromium", ("chromium", "chromium-browser"), apt="chromium")
# Not from apt, whose package starts a service on port 80.
NGINX = Program("nginx", ("nginx",), conda="nginx")


def install_nginx(way):
    """`install` would end by trying `--version`, which nginx does not have."""
    run(way.command)
    own_folder(NGINX).unlink(missing_ok=True)
    own_folder(NGINX).symlink_to(way.bin_folder.parent.name)


if __name__ == "__main__":
    for program in (CODE_SERVER, CHROMIUM, NGINX):
        if not find(program):
            if not (ways := ways_to_install(program)):
                raise SystemExit(f"The browser tests need {program.label}. {advice(program)}")
            print(f"Installing {program.label} from {ways[0].source}")
            if program is NGINX:
                install_nginx(ways[0])
            else:
                install(program, ways[0])
