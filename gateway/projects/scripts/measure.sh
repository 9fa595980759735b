# uses: turns
# LIMIT: keeps a snapshot of each repository as the end of the turn, and lists the files that differ from its start.
# The input has paths, one a line. Those that are there, but out of git's sight, are printed too.
here=$folder limit=$1 is_nested=
scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT

remark() { printf '%s\t\t%s\000' "$1" "$2"; }

note_ending() {
  has_changed || { note same "$state" && return; }
  note changed "$state $(moved_ref) $(printf '%s\000' "$store/$session.mark" | stat_each %z %Fc)"
}

compare() {
  read -r marked state 2>/dev/null <"$store/$session.mark" || marked=
  [ "$marked" = "$turn" ] || { { [ -n "$is_nested" ] || remark missing "$1"; } && return; }
  unpack start "$state"
  read_state
  unpack end "$state"
  note_ending
  if [ "$start_extent $extent" != "whole whole" ]; then
    remark "too big" "$1"
  elif [ "$start_files" = "$snapshot" ]; then
    remark part "$1" && pwd -P >>"$scratch/compared"
  elif git diff-tree -r --no-renames --numstat -z "$start_files" "$snapshot" -- >"$scratch/files" 2>/dev/null; then
    remark part "$1" && cat "$scratch/files" && pwd -P >>"$scratch/compared"
  else # a commit that the turn left behind has been pruned
    remark missing "$1" && rm -f "$store/latest"
  fi
  is_nested=yes && each_nested measure "$1"
}

# One repository that git cannot read does not cost the others theirs.
measure() {
  { open_store "$1"; timed compare "$1"; } &
  wait $! || [ -n "$is_nested" ] || remark missing "$1"
}

is_in_sight() (
  cd -P "$(dirname -- "$1")" || exit
  top=$(git rev-parse --show-toplevel 2>/dev/null || :)
  if grep -qxF -- "$top" "$scratch/compared"; then
    ! GIT_LITERAL_PATHSPECS=0 git check-ignore --quiet -- "./${1##*/}"
  else
    real=$(cd -P "$folder" && pwd)
    case $top/ in "$real"/*) exit 1 ;; esac
    case $PWD/ in "$real"/*) grep -qxF -- "$real" "$scratch/compared" ;; *) exit 1 ;; esac
  fi
)

{
  each_part measure
  if [ -f "$scratch/compared" ]; then
    cd "$here"
    while IFS= read -r path; do ! is_there "$path" || is_in_sight "$path" || remark unseen "$path"; done
  fi
} >"$scratch/all"
head -c "$limit" "$scratch/all"
