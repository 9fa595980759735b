"""`patchbay serve` with Slack's pacing sped up and, to test the audit, perhaps a safeguard taken out."""

import os

from adapters.slack import limits
from bindings.store import Transaction
from gateway.cli.main import main
from gateway.delivery import unconfirmed
from gateway.state.inbox import Inbox
from gateway.state.leases import Lease
from gateway.toolkit.pacing import Pacer


def speed_up(factor):
    limits.Pacer = lambda every, burst: Pacer(every / factor, burst)


def take_out_deduplication():
    Inbox.add = lambda self, tx, entry: self.queue.push(tx, entry.message.conversation.key, entry.to_json())


def take_out_the_lease_check():
    Lease.transaction = lambda self: Transaction()


SAFEGUARDS = {"deduplication": take_out_deduplication, "lease-check": take_out_the_lease_check}

if __name__ == "__main__":
    speed_up(float(os.environ["CHAOS_SPEED"]))
    if os.environ["CHAOS_QUICK"]:  # no call hangs for long there
        unconfirmed.LOOK_AFTER = unconfirmed.LOOK_AFTER[:1]
    if safeguard := os.environ["CHAOS_WITHOUT"]:
        SAFEGUARDS[safeguard]()
    main()
