# SESSION TURN DAY: keeps a snapshot of each repository as the start of that turn. Once a DAY, old ones are deleted.
session=$1 turn=$2 day=$3

# What is less than a day old may belong to a snapshot that is being taken.
expire() (
  cd "$store" && echo "$day" >expired
  find . -mindepth 1 -maxdepth 1 ! -name objects ! -name latest ! -name rest.git ! -name "${cache##*/}" \
    \( -mtime +6 -o -name 'cache.*' -mtime +0 \) -exec rm -rf {} +
  kept=$(cut -d ' ' -f 2 latest ./*.mark | git --git-dir="$own" rev-list --objects --no-walk --missing=allow-any --ignore-missing --stdin) || exit 0
  { printf '%s\n' "$kept" && find objects -type f -mtime +0; } |
    awk -F '[ /]' '$1 != "objects" { kept[$1]; next } !(($2 $3) in kept)' | xargs rm -f
)

mark() {
  open_store "$1"
  read -r marked _ 2>/dev/null <"$store/$session.mark" || marked=
  [ "$marked" != "$turn" ] || return 0 # a prompt that is sent again keeps its first mark
  take_snapshot
  echo "$turn $snapshot $extent" >"$store/$session.mark"
  read -r expired 2>/dev/null <"$store/expired" || expired=
  [ "$expired" = "$day" ] || expire
}
# All at once. Their output is read to its end, which waits for each. One that fails is left without this turn's mark.
begin() { mark "$1" & }
: "$(each_part begin)"
