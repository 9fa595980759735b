"""WhatsApp as a linked device.

neonize runs in a child process, since a panic in its native library ends the process that it is in.
Only `child`, `device` and `inbound` run there, and only they may import it.
"""
