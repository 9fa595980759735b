# Removes all that a rehearsal has made.
# uses: rehearsal
clear_stage
