# uses: turns
# Prints an ID and "began", "same" or "changed" for each line that any repository's log has about the session.
list() {
  open_store "$1"
  whole_log | awk -v session="$session" '$1 == session { print $2 "\t" $3 }'
  read -r last _ 2>/dev/null <"$store/latest" || return 0
  cache=$store/$last && each_nested list_if_readable "$1"
}
list_if_readable() { (list "$1") 2>/dev/null || :; }
each_part list
