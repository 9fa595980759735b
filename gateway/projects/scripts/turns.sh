# uses: snapshot
# Goes before the scripts about turns. Each repository has a log for each day, which all its sessions add to:
#   SESSION ID began STATE PARTS
#   SESSION ID same STATE
#   SESSION ID changed STATE REF OLD NEW BEGINNING
# ID names a turn or an undo. STATE is seven words: see read_state. PARTS are the folder's, each after a tab.
# REF is the branch that may have moved, and BEGINNING is a time by this disk's clock. "-" stands for nothing.
# SESSION.mark has the ID and STATE with which the session's latest turn began.
# Such a script's next arguments are SESSION, ID and DAY.
session=$1 turn=$2 day=$3 && shift 3
operations='rebase-merge rebase-apply sequencer MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD BISECT_LOG'

note() { printf '%s %s %s\n' "$session" "$turn" "$*" >>"$store/$day.log"; }
whole_log() { cat "$store"/*.log 2>/dev/null || :; }

# Takes a snapshot, and sets $state.
read_state() {
  take_snapshot
  halfway=- stashes=-
  [ ! -e "$cache/staged.conflicts" ] || halfway=conflicts
  for name in $operations; do [ ! -e "$own/$name" ] || { halfway=$name && break; }; done
  common=$own && { ! read -r name 2>/dev/null <"$own/commondir" || common=$own/$name; }
  [ -z "$has_stash" ] || read_stashes
  state="$snapshot $extent $staged ${head:--} ${head_ref:--} $halfway $stashes"
}

# The newest first. Every prompt waits for this, so git is asked only where the log is not a plain file.
read_stashes() {
  set --
  if [ -f "$common/logs/refs/stash" ]; then
    while read -r _ each _; do set -- "$each" "$@"; done <"$common/logs/refs/stash"
  else
    set -- $(exec git rev-list --walk-reflogs refs/stash --)
  fi
  for each; do stashes=$stashes,$each; done
  stashes=${stashes#-,}
}

# NAME STATE: sets NAME_files, NAME_extent and so on. NAME_rest is what follows the state.
unpack() {
  read -r "$1_files" "$1_extent" "$1_staged" "$1_head" "$1_ref" "$1_halfway" "$1_stashes" "$1_rest" <<END
$2
END
}

note_beginning() {
  listed= && while IFS= read -r each; do listed=$listed${each:+$tab$each}; done <<END
$parts
END
  note began "$1 .$listed"
}

# LIST OTHER-LIST: the stashes that only the first has, the oldest first.
stashes_only_in() (
  IFS=, only=
  for each in $1; do case ,-,$2, in *",$each,"*) ;; *) only="$each $only" ;; esac; done
  printf %s "$only"
)

# Whether $start and $end differ. A stash that appears can be another worktree's, and is no loss.
has_changed() {
  [ "$start_staged $start_head $start_ref $start_halfway" != "$end_staged $end_head $end_ref $end_halfway" ] ||
    { [ "$start_stashes" != "$end_stashes" ] && [ -n "$(stashes_only_in "$start_stashes" "$end_stashes")" ]; } ||
    { [ "$start_files" != "$end_files" ] && ! git diff-tree --quiet "$start_files" "$end_files" -- 2>/dev/null; }
}

# "REF OLD NEW" for the branch that the turn began on, when it has just ended. Others are shared with other worktrees.
moved_ref() {
  case $start_ref in
    - | "$end_ref") echo "$end_ref $start_head $end_head" ;;
    HEAD) echo - - - ;;
    *) echo "$start_ref $start_head $(tip_of "$start_ref")" ;;
  esac
}
tip_of() { git rev-parse --quiet --verify "$1" || echo -; }

# COMMAND...: while it runs, a file says so, which tells a slow folder from a workspace that was not answering.
timed() { echo "$turn" >"$store/$session.taking" && "$@"; : >"$store/$session.taking"; }
