"""Putting what an agent's tool did into a Step."""

import posixpath

OUTPUT_KEPT = 1500


def end_of_output(output: str) -> str:
    """From a line's start, so that no secret is cut in half and missed by the mask."""
    return output[-OUTPUT_KEPT:].partition("\n")[2] if len(output) > OUTPUT_KEPT else output


def relative(path: str, folder: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path)).removeprefix(folder.rstrip("/") + "/")
