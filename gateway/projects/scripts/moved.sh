# OLD NEW: the first files that differ between two trees of the folder's snapshots, each with a letter for how.
# Those that were added come last.
# uses: snapshot
compare() {
  open_store .
  git diff-tree -r --no-renames --name-status "$1" "$2" >"$scratch"
  LC_ALL=C sort -s -r -k 1,1 "$scratch" | head -n 20
}
scratch=$(mktemp) && trap 'rm -f "$scratch"' EXIT
within "$folder" compare "$1" "$2"
