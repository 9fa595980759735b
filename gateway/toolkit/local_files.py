"""Reading and changing files that people and agents also edit."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from gateway.contracts.errors import Refused

ATTEMPTS = 5
PATIENCE = 8


def explain(error: OSError) -> str:
    """For whatever the system refuses and no command has better words for."""
    cause = error.strerror or str(error)
    if path := error.filename2 or error.filename:
        return f"Cannot use {path}: {cause}. Check what is there, and that you may read and write it."
    return f"{cause}. Check the disk, the current folder and where the output goes."


def read_text(path: Path) -> str:
    """With its BOM and line endings, so that an edit can keep them."""
    try:
        return path.read_bytes().decode()
    except OSError as error:
        raise Refused(explain(error)) from error
    except UnicodeError as error:
        raise Refused(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_settled(path: Path, seconds_to_rest: Callable[[str], float] = lambda _: 0) -> str:
    """Once no program has it open for writing, and it has stayed as it is for that long."""
    began = unchanged_since = time.monotonic()
    saved = None
    while (now := time.monotonic()) - began < PATIENCE:
        if saved != (saved := path.stat().st_mtime):
            unchanged_since = now
        rested = max(time.time() - saved, now - unchanged_since)  # its time can be from another machine's clock
        rest = seconds_to_rest(path.read_bytes().decode(errors="replace"))
        if rested >= rest and not _is_being_written(path):
            text = read_text(path)
            if path.stat().st_mtime == saved:
                return text
        time.sleep(0.1)
    raise Refused(f"Another program is still saving {path}, so nothing was changed. Try again after that.")


def rewrite(path: Path, edit: Callable[[str], str], read: Callable[[Path], str] = read_settled) -> None:
    """Readers see the old text or the new. If someone saves meanwhile, the edit is redone on their text."""
    target = path.resolve()
    try:
        with _locked(target.parent):
            for _ in range(ATTEMPTS):
                old = read(target)
                new = edit(old)
                if new == old or _replace(target, old, new):
                    return
    except OSError as error:
        advice = "Nothing was changed. Check the disk, and that you may write in that folder."
        raise Refused(f"Cannot write {path}: {error.strerror}. {advice}") from error
    raise Refused(f"{path} keeps changing. Try again when it is at rest.")


def _is_being_written(path: Path) -> bool:
    """Whatever that program wrote next would go to the file that was replaced. Only Linux tells a file's mode."""
    real = str(path.resolve())
    opened = (file for process in psutil.process_iter(["open_files"]) for file in process.info["open_files"] or ())
    return any(file.path == real and getattr(file, "mode", "r") != "r" for file in opened)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The folder, because replacing the file would leave its lock behind."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def _replace(target: Path, old: str, new: str) -> bool:
    if not os.access(target, os.W_OK):
        raise Refused(f"{target} is read-only. Make it writable first.")
    handle, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    draft = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(new.encode())
            file.flush()
            os.fsync(handle)
        with suppress(PermissionError):  # or the program whose file it is might no longer read it
            os.chown(draft, -1, target.stat().st_gid)
            os.chown(draft, target.stat().st_uid, -1)
        shutil.copymode(target, draft)
        if _is_being_written(target) or target.read_bytes() != old.encode():
            return False
        draft.replace(target)
        return True
    finally:
        draft.unlink(missing_ok=True)
