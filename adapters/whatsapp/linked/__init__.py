"""WhatsApp as a linked device.

neonize runs in a child process, since a panic in its native library ends the process that it is in.
Only `child`, `device`, `inbound`, `reading`, `recent` and `timers` run there, and only they may import it.
"""
