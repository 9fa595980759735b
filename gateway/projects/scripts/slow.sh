# uses: turns
# SECONDS: prints the repositories where a snapshot for the turn began at least that long ago, and never ended.
before=$(($(date +%s) - $1))

look() {
  open_store "$1"
  read -r taking 2>/dev/null <"$store/$session.taking" && [ "$taking" = "$turn" ] || return 0
  [ "$(printf '%s\000' "$store/$session.taking" | stat_each %Y %m)" -gt "$before" ] || row "$1"
}
each_part look
