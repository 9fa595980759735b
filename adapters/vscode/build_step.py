"""The step of building a wheel that puts the editor's extension into it. Only setuptools loads this.

A wheel holds the ready extension, so that whoever installs it needs neither Node.js nor a registry for that. But a git
URL or an image is built on the person's own machine, which may lack them and must still get its gateway. So a wheel
also holds the extension's sources, and if this step could not build them, `patchbay setup editor` does.
"""

import subprocess
from pathlib import Path

from setuptools.command.build_py import build_py

PATIENCE = 300


class BuildWithExtension(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:  # `make run` does not wait for it
            return
        package = Path(self.build_lib, "adapters/vscode/patchbay.vsix").absolute()
        package.unlink(missing_ok=True)  # of an earlier build
        command = ["node", "adapters/vscode/extension/build-apart.mjs", str(package), "LICENSE"]
        try:
            subprocess.run(command, check=True, timeout=PATIENCE)
        except (OSError, subprocess.SubprocessError) as error:
            package.unlink(missing_ok=True)
            self.warn(f"The extension was not built, so `patchbay setup editor` will do that: {error}")
