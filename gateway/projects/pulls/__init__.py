"""Pull requests, from the offer to open one to what follows its merge. Read `following.py` first."""
