"""Whisper on this machine. The gateway imports only `models` and `process`; the rest needs the `voice` extra."""
