"""A PATH on which `patchbay setup editor` finds only a test's own editors."""

import json
import os
import shutil
from zipfile import ZipFile

from gateway.cli.steps.editor import EDITORS


def path_with(folder, editors, *, node):
    """`editors` are shell scripts by name. With `node`, it has this machine's Node.js and npm."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, script in editors.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    left_out = {*EDITORS, *(() if node else ("node", "npm"))}
    for name in {program for each in filter(os.path.isdir, os.get_exec_path()) for program in os.listdir(each)}:  # noqa: PTH208
        if name not in left_out and (program := shutil.which(name)):
            (folder / name).symlink_to(program)
    return str(folder)


def manifest_in(package):
    with ZipFile(package) as archive:
        assert archive.read("extension/extension.js") and b"MIT" in archive.read("extension/LICENSE.txt")
        return json.loads(archive.read("extension/package.json"))
