# uses: turns
# Keeps a snapshot of each repository as the start of the turn. Once a day, old ones are deleted.

# What is less than a day old may belong to a snapshot that is being taken.
expire() (
  cd "$store" && echo "$day" >expired
  find . -mindepth 1 -maxdepth 1 ! -name objects ! -name latest ! -name rest.git ! -name "${cache##*/}" \
    ! -name "$snapshot.hidden" \( -mtime +6 -o -name 'cache.*' -mtime +0 \) -exec rm -rf {} +
  kept=$(wanted | git --git-dir="$own" rev-list --objects --no-walk --missing=allow-any --ignore-missing --stdin) || exit 0
  { printf '%s\n' "$kept" && find objects -type f -mtime +0; } |
    awk -F '[ /]' '$1 != "objects" { kept[$1]; next } !(($2 $3) in kept)' | xargs rm -f
)

# The latest snapshot, the start of each session's last turn, and both ends of each turn that changed anything.
wanted() {
  echo "$snapshot$newline$staged" && cut -d ' ' -f 2 latest
  { cat ./*.mark && whole_log; } | awk 'NF == 8 { print $2 "\n" $4 }
    $3 == "began" { start[$1, $2] = $4 "\n" $6 }
    $3 == "changed" { print $4 "\n" $6; if (($1, $2) in start) print start[$1, $2] }'
}

# No snapshot has these rules, and an undo must know what they hid from the turn's.
keep_their_exclusions() {
  exclusions=$common/info/exclude
  [ -n "${GIT_DIR-}" ] || [ ! -f "$exclusions" ] || [ "$store/excluded" -nt "$exclusions" ] ||
    { cat "$exclusions" && echo; } >>"$store/excluded"
}

mark() {
  read -r marked _ 2>/dev/null <"$store/$session.mark" || marked=
  [ "$marked" != "$turn" ] || return 0 # a prompt that is sent again keeps its first mark
  read_state
  keep_their_exclusions
  note_beginning "$state"
  echo "$turn $state" >"$store/$session.mark"
  read -r expired 2>/dev/null <"$store/expired" || expired=
  [ "$expired" = "$day" ] || expire
  [ ! -s "$cache/nested" ] || : "$(each_nested begin "$1")"
}
# All at once. Their output is read to its end, which waits for each. One that fails is left without this turn's mark.
begin() { { open_store "$1"; timed mark "$1"; } & }
: "$(each_part begin)"
