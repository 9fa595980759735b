"""A program in a terminal of its own, as a person would run it."""

import fcntl
import os
import re
import select
import signal
import subprocess
import sys
import termios
import time
from contextlib import suppress

import psutil

CTRL_C, CTRL_D = "\x03", "\x04"
PATCHBAY = [sys.executable, "-P", "-m", "gateway"]
PATIENCE = 60
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\r")


def _take_the_terminal():
    """So that Ctrl-C and hanging up send signals, and are heard even if the tests run in the background."""
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    for each in (signal.SIGINT, signal.SIGHUP):
        signal.signal(each, signal.SIG_DFL)


class Terminal:
    def __init__(self, command, environment, cwd=None):
        self._keyboard, device = os.openpty()
        termios.tcsetwinsize(device, (40, 200))
        self.process = subprocess.Popen(
            command,
            env=environment | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
            cwd=cwd,
            stdin=device,
            stdout=device,
            stderr=device,
            start_new_session=True,
            preexec_fn=_take_the_terminal,
        )
        os.close(device)
        self._output = b""
        self._seen = 0

    @property
    def text(self):
        return _ESCAPES.sub("", self._output.decode(errors="replace"))

    def type(self, keys):
        if keys == CTRL_C:  # Python misses a signal that falls between writing a prompt and reading its answer
            deadline = time.monotonic() + PATIENCE
            while psutil.Process(self.process.pid).status() == psutil.STATUS_RUNNING and time.monotonic() < deadline:
                time.sleep(0.005)
        os.write(self._keyboard, keys.encode())

    def expect(self, pattern):
        """Wait for it to appear after whatever was expected last."""
        deadline = time.monotonic() + PATIENCE
        while not (match := re.compile(pattern).search(self.text, self._seen)):
            assert self._read(deadline), f"{pattern!r} never appeared in:\n{self.text}"
        self._seen = match.end()
        return match

    def exit_code(self):
        deadline = time.monotonic() + PATIENCE
        while self._read(deadline):
            pass
        return self.process.wait(5)

    def hang_up(self):
        if self._keyboard is not None:
            os.close(self._keyboard)
            self._keyboard = None
        self.process.wait(PATIENCE)

    def _read(self, deadline):
        with suppress(OSError):  # how Linux says that the program has ended
            if select.select([self._keyboard], [], [], max(0, deadline - time.monotonic()))[0]:
                chunk = os.read(self._keyboard, 65536)
                self._output += chunk
                return bool(chunk)
        return False
