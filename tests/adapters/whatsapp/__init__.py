import logging

# Finding no handler, importing neonize would turn on INFO logs for every other test.
logging.getLogger().addHandler(logging.NullHandler())
