# uses: plan_files plan_commits
# TARGET PUSHES [VERSION]: plans how to take back that turn or undo, and prints "KIND PART DETAIL" rows, then a version.
# Given that version, it does it, in all repositories or none, and prints "done", or "failed" and why.
# The input has paths that someone else changed while the turn ran, one a line. They are left alone.
# The plans are its journal: once it has begun, running it again finishes it. It is noted in the logs like a turn.
target=$1 pushes=$2 agreed=${3:-} session_folder=$PWD

# ID began|ended: what follows the first three words of that line of the log, or nothing.
noted() {
  whole_log | awk -v key="$session $1" -v began="$2" '$1 " " $2 == key && ($3 == "began") == (began == "began") {
    sub(/^[^ ]* [^ ]* [^ ]* /, ""); found = $0 } END { print found }'
}

# "FROM TO": the snapshots around each stretch of the turn in which another session's turn ran too.
find_shared_stretches() {
  whole_log | awk -v session="$session" -v ours="$session $target" '{ key = $1 " " $2 }
    $3 == "began" { began[key] = NR; start[key] = $4; next }
    { ended[key] = NR; end[key] = $4; if ($1 != session && $3 == "changed") others[key] }
    END { for (key in others) if (key in began && began[key] < ended[ours] && ended[key] > began[ours]) {
      later = began[key] > began[ours] ? key : ours; earlier = ended[key] < ended[ours] ? key : ours
      print start[later], end[earlier] } }' >"$work/stretches"
}

find_what_is_shared() {
  find_shared_stretches
  while read -r from to; do differences "$from" "$to"; done <"$work/stretches" >"$work/shared"
  with_paths 'of == "shared" { shared[path]; next } path in shared { print path }' \
    of=shared "$work/shared" of=changes "$work/changes" | say_each shared
}

is_whole() {
  git rev-list --objects --quiet --missing=allow-promisor "$start_files" "$start_staged" "$end_files" "$end_staged" \
    ${old_tip#-} --not --all -- 2>/dev/null
}

find_what_is_gone() (
  set -f && IFS=$tab
  for each in $start_rest; do
    case $newline.$newline$parts$newline in *"$newline$each$newline"*) ;; *) row gone "$each" "" ;; esac
  done
)

# Sets $start, $end and what moved. It fails if there is nothing to take back here.
read_the_turn() {
  unpack start "$(noted "$target" began)"
  [ -n "$start_files" ] || { { [ -n "$is_nested" ] || say missing; } && return 1; }
  find_what_is_gone
  unpack end "$(noted "$target" ended)"
  [ "$start_extent ${end_extent:-$now_extent}" = "whole whole" ] || say "too big"
  if [ -z "$end_files" ]; then
    unpack end "$state" && has_changed || return
    end_rest="$(moved_ref) 0" && say unended
  fi
  read -r ref old_tip new_tip beginning <<END
$end_rest
END
  [ -n "$ref" ] || return
  is_whole || { say pruned && return 1; }
  [ "$now_extent" = whole ] || [ "$end_extent" != whole ] || { say "too big now" && return 1; }
  [ "$now_ref" != - ] || now_ref=$(git symbolic-ref HEAD) # it has no commit yet
  [ "$end_ref" != - ] || end_ref=$now_ref
  [ "$start_ref" != - ] || start_ref=$end_ref
  [ "$pushes" = "no commands" ] || return 0
  # It was someone else who used git.
  unpack start "$start_files $start_extent $end_staged $end_head $end_ref $end_halfway $end_stashes"
  old_tip=$new_tip
}

head_as_written() { if [ "$1" = HEAD ]; then echo "$2"; else echo "$1"; fi; }

plan_changes() {
  git ls-files -z -v | lines | sed -n 's/^[Ss] //p' >"$work/flagged"
  to_files=$now_files && : >"$work/changes" && : >"$work/stashes"
  find_what_stays
  plan_refs
  plan_index
  plan_halfway
  plan_stashes
  plan_files
  find_what_is_shared
  echo "$now_staged $ref $tip $(head_as_written "$now_ref" "$now_head")" >"$work/old.git"
  echo "$to_staged $ref $to_tip $(head_as_written "$to_ref" "$to_head")" >"$work/new.git"
  { cat "$work/changes" && differences "$now_staged" "$to_staged" && echo "$tip $to_tip $to_head"; } >>"$journal/details"

  result=$(GIT_AUTHOR_NAME=Patchbay GIT_AUTHOR_EMAIL= GIT_COMMITTER_NAME=Patchbay GIT_COMMITTER_EMAIL= \
    git commit-tree --no-gpg-sign -m Snapshot "$to_files^{tree}")
  echo "$now_files $now_extent $now_staged $now_head $now_ref $now_halfway $now_stashes" >"$work/began"
  echo "changed $result $now_extent $to_staged $to_head $to_ref $to_halfway $now_stashes $ref $tip $to_tip -" >"$work/ended"
}

plan() {
  part=$1
  open_store "$1"
  read_state
  unpack now "$state"
  work=$(mktemp -d "$journal/part.XXXXXX")
  printf '%s\n' "$part" "$PWD" "$own" >"$work/place"
  echo "$state" >"$work/began" && echo "same $state" >"$work/ended"
  if read_the_turn; then plan_changes; fi
  is_nested=yes && each_nested plan_if_readable "$1"
}
plan_if_readable() { ! git rev-parse --git-dir >/dev/null 2>&1 || plan "$1"; }

# COMMAND...: runs it in the repository of the plan in $work.
in_place() (
  { IFS= read -r part && IFS= read -r place && IFS= read -r own; } <"$work/place"
  cd "$place"
  export GIT_DIR="$own" GIT_WORK_TREE="$place"
  open_store "$part"
  "$@"
)

# After a kill, someone may have committed, switched or pushed since the plan was made.
require_the_same_commits() {
  case $(head_now) in "$from_head" | "$to_head") ;; *) fail "Another commit is checked out since." ;; esac
  [ "$from_tip" != "$to_tip" ] && [ "$(tip_of "$ref")" != "$to_tip" ] || return 0
  [ "$(tip_of "$ref")" = "$from_tip" ] || fail "The branch has moved since."
  old_tip=$to_tip
  [ -z "$is_resumed" ] || ! drops_what_was_pushed "$from_tip" || fail "The commits have been pushed since."
}

go_forward() {
  read_sides old new
  require_the_same_commits
  : >"$work/started"
  put_back_stashes # before the files that came out of them go
  move old new
  : >"$work/finished"
}
go_back() {
  rm -f "$work/finished" && read_sides new old
  move new old
}

move_all() {
  for work in "$journal"/part.*; do [ ! -e "$work/new.git" ] || [ -e "$work/finished" ] || in_place go_forward; done
}

# Each is tried, whatever becomes of the others.
move_all_back() {
  for work in "$journal"/part.*; do
    [ -e "$work/started" ] || continue
    in_place go_back &
    wait $! || : >"$journal/stuck"
  done
}

note_the_undo() {
  [ ! -e "$work/old.halfway" ] || { rm -rf "$store/$turn.halfway" && cp -R "$work/old.halfway" "$store/$turn.halfway"; }
  note_beginning "$(cat "$work/began")"
  note "$(cat "$work/ended")"
}

carry_out() {
  rm -f "$journal/stuck"
  move_all 2>"$journal/errors" &
  if wait $!; then
    for work in "$journal"/part.*; do in_place note_the_undo; done
    row done "" ""
  else
    move_all_back >/dev/null 2>&1
    [ ! -e "$journal/stuck" ] || fail "$(cat "$journal/errors")"
    row failed "" "$(head -n 1 "$journal/errors")"
  fi
  rm "$journal/begun"
}

# The journal is with the first repository, unless another has it. "noted" if the undo has been done.
look_for_the_journal() {
  open_store "$1"
  [ ! -e "$store/$turn.undo/begun" ] || printf 'a%s\n' "$store/$turn.undo"
  [ -z "$(noted "$turn" ended)" ] || echo bnoted
  printf 'c%s\n' "$store/$turn.undo"
}

each_part : # sets $parts here too
journal=$(each_part look_for_the_journal)
journal=$(printf '%s\n' "$journal" | sort | sed 's/^.//; q')
[ "$journal" != noted ] || { row done "" "" && exit; }
trap '[ -e "$journal/begun" ] || rm -rf "$journal"' EXIT
is_resumed=yes
if [ ! -e "$journal/begun" ]; then
  rm -rf "$journal" && mkdir "$journal" && : >"$journal/details" && cat >"$journal/spared" && is_nested= is_resumed=
  each_part plan >"$journal/report"
  version=$(cat "$journal/report" "$journal/details" | git hash-object --stdin)
  [ "$version" = "$agreed" ] || { cat "$journal/report" && row version "" "$version" && exit; }
  : >"$journal/begun"
fi
carry_out
