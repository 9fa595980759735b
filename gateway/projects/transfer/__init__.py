"""Files on their way between a chat and a session's folder, in either direction."""
