"""What is kept in Redis, and the leases, queues and wake-ups around it."""
