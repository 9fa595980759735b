# uses: restore
# What an undo does to commits, the branch and the index. The turn moved $ref from $old_tip to $new_tip.
# $pushes is what its commands suggest: "no", "maybe", or "elsewhere" than to a remote with a name.
# It is "no commands" if the turn only edited files.
wait_for_a_remote=15

# The commits of each remote's refs, since a push does not always leave a trace here. "?" if one cannot tell.
ask_the_remotes() {
  for name in $(git remote); do
    (exec git ls-remote -- "$(git remote get-url --push -- "$name")") </dev/null >"$work/remote" 2>/dev/null &
    asking=$!
    (sleep "$wait_for_a_remote" && kill "$asking") </dev/null >/dev/null 2>&1 &
    wait "$asking" || echo '?'
    kill $! 2>/dev/null || :
    cut -f 1 "$work/remote"
    there=$(awk -v ref="$ref" '$2 == ref { print $1 }' "$work/remote")
    [ -z "$there" ] || is_commit "$there" || echo '?'
  done
}

# TIP: whether going back from it to $old_tip drops a commit that was pushed. One that was only fetched may go.
# It sets $verdict to "pushed" or "maybe pushed".
drops_what_was_pushed() {
  [ "$1" != - ] || return 1
  set -- "$1" && { [ "$old_tip" = - ] || set -- "$1" "^$old_tip"; }
  git rev-list "$@" -- >"$work/dropped" || exit
  [ -s "$work/dropped" ] || return 1
  verdict="maybe pushed" && [ "$pushes" != elsewhere ] || return 0
  export GIT_NO_LAZY_FETCH=1 && ask_the_remotes >"$work/tips"
  sed '/?/d; s/^/^/' "$work/tips" | git rev-list --ignore-missing --stdin "$@" --not --remotes -- >"$work/unpushed" || exit
  git log --walk-reflogs --format='%H %gs' HEAD -- >"$work/reflog" 2>/dev/null || :
  git log --walk-reflogs --format='%H %gs' --remotes="*/${ref#refs/heads/}" -- >"$work/pushes" 2>/dev/null || :
  awk 'of == "unpushed" { unpushed[$1] }
    of == "reflog" { has_reflog = 1; if ($2 ~ /^commit/ || !/Fast-forward|^[^ ]* (checkout|reset|clone|branch|$)|\((start|finish|abort)\)/) made_here[$1] }
    of == "pushes" && / update by push/ { made_here[$1] }
    of == "dropped" && !($1 in unpushed) && ($1 in made_here || !has_reflog) { found = 1 }
    END { exit !found }' of=unpushed "$work/unpushed" of=reflog "$work/reflog" of=pushes "$work/pushes" of=dropped "$work/dropped" &&
    verdict=pushed || { grep -qxF '?' "$work/tips" && { [ "$pushes" != no ] || pushes_leave_no_trace; }; }
}

# As in a bare or single-branch clone, where a branch with an upstream has no remote-tracking branch.
pushes_leave_no_trace() {
  git config "branch.${ref#refs/heads/}.merge" >/dev/null && ! is_commit "${ref#refs/heads/}@{upstream}" 2>/dev/null
}

# After that: moves $to_tip back over the turn's last commits, if those are known not to be pushed.
drop_what_was_not_pushed() {
  [ "$verdict $tip $now_ref $start_ref" = "pushed $new_tip $ref $ref" ] && ! grep -qxF '?' "$work/tips" || return 0
  while grep -qx "$to_tip" "$work/unpushed" && ! is_commit "$to_tip^2"; do to_tip=$(git rev-parse "$to_tip^"); done
  to_head=$to_tip && say_commits dropped "$to_tip" "$tip"
}

# Sets $to_tip to the commits made since the turn, without the turn's under them. Merges and signatures cannot be carried over.
replay_later_commits() {
  [ "$new_tip" != - ] && [ "$tip" != - ] && git merge-base --is-ancestor "$new_tip" "$tip" || return
  [ -z "$(git rev-list --merges "$tip" "^$new_tip" --)" ] || return
  for commit in $(git rev-list --reverse "$tip" "^$new_tip" --); do
    git cat-file commit "$commit" >"$work/commit" || exit
    ! sed '/^$/q' "$work/commit" | grep -aq '^gpgsig' && merge_trees "$new_tip" "$commit" "$old_tip" || return
    to_tip=$({ echo "tree $merged" && { [ "$to_tip" = - ] || echo "parent $to_tip"; } && tail -n +3 "$work/commit"; } |
      git hash-object -t commit -w --stdin) || exit
  done
  say replayed "$(commits "$tip" "^$new_tip")"
}

# KIND FROM TO
say_commits() {
  [ "$3" != - ] || return 0
  git log --no-show-signature --format=%s "$3" $([ "$2" = - ] || echo "^$2") -- | say_each "$1"
}

# Sets $to_tip, $to_ref and $to_head. $keeps_commits is set where only the files can go back.
plan_refs() {
  tip=- && { [ "$ref" = - ] || tip=$(tip_of "$ref"); }
  to_tip=$tip to_ref=$now_ref to_head=$now_head keeps_commits=
  if [ "$now_ref" != "$end_ref" ] || { [ "$start_ref" != "$end_ref" ] && [ "$now_head $tip" != "$end_head $new_tip" ]; }; then
    say "moved on" "${now_ref#refs/heads/}" && return
  fi
  if [ "$old_tip" != "$new_tip" ] && [ "$tip" != "$old_tip" ]; then
    to_tip=$old_tip
    if drops_what_was_pushed "$tip"; then
      to_tip=$tip keeps_commits=yes && say "$verdict" && drop_what_was_not_pushed
      return
    elif [ "$tip" != "$new_tip" ] && ! replay_later_commits; then
      to_tip=$tip keeps_commits=yes && say "built on" && return
    fi
    say_commits dropped "$old_tip" "$new_tip" && say_commits regained "$new_tip" "$old_tip"
  elif [ "$now_head" != "$end_head" ]; then
    keeps_commits=yes && return
  fi
  to_ref=$start_ref to_head=$start_head
  [ "$to_ref" != "$ref" ] || to_head=$to_tip
  [ "$to_ref" != "$now_ref" ] || return 0
  if [ "$to_ref" != HEAD ] && git worktree list --porcelain | grep -qxF "branch $to_ref"; then
    say "checked out" "${to_ref#refs/heads/}"
  elif [ "$to_ref" != HEAD ] && [ "$to_ref" != "$ref" ] && [ "$(tip_of "$to_ref")" != "$to_head" ]; then
    say "moved on" "${to_ref#refs/heads/}"
  fi
  say switched "${to_ref#refs/heads/}"
  if [ "$now_ref" != HEAD ]; then
    say "branch stays" "${now_ref#refs/heads/}"
  elif [ "$now_halfway" = - ]; then
    git log --no-show-signature --format=%s "$now_head" --not --branches --remotes --tags -- | say_each dropped
  fi
}

# Sets $to_staged. Under commits that stay, what was staged is put on top of them if it fits.
plan_index() {
  to_staged=$now_staged
  if [ -z "$keeps_commits" ]; then
    merged=$now_staged
    [ "$end_staged" = "$start_staged" ] || merge_trees "$end_staged" "$now_staged" "$start_staged" ||
      { say_each overlap <"$work/overlaps" && return; }
  else
    merge_trees "$end_head" "$now_head" "$end_staged" && staged_after=$merged &&
      merge_trees "$start_head" "$to_head" "$start_staged" && merge_trees "$staged_after" "$now_staged" "$merged" || return 0
  fi
  to_staged=$merged
  [ "$now_staged" = "$end_staged" ] || unstage_the_turn
  [ "$to_staged" = "$now_staged" ] || say staged
}

# What someone has staged since may hold the turn's work, which their next commit would bring back.
unstage_the_turn() {
  differences "$end_staged" "$now_staged" >"$work/staged since" && differences "$now_head" "$now_staged" >"$work/uncommitted"
  with_paths 'of != "all" { count[path]++; next } count[path] < 2 { print path }' "$work/staged since" "$work/uncommitted" \
    of=all "$work/all" | cat - "$work/staying" >"$work/as they are"
  ! merge_trees "$end_files" "$to_staged" "$start_files" "$work/as they are" || to_staged=$merged
}

# A merge or rebase that the turn left half-way is set aside with the undo, so that it can be put back.
plan_halfway() {
  to_halfway=$now_halfway
  [ "$start_halfway$now_halfway" != -- ] || return 0
  [ "$start_halfway $now_head $now_staged" != "$now_halfway $to_head $to_staged" ] || return 0
  if [ "$now_halfway $now_head" != "$end_halfway $end_head" ] || [ -n "$keeps_commits" ] || [ "$now_halfway" = BISECT_LOG ]; then
    if [ "$now_halfway" = - ]; then say "began halfway" "$start_halfway"; else say "is halfway" "$now_halfway"; fi
  elif [ "$start_halfway" = - ]; then
    mkdir "$work/old.halfway" && conflicts >"$work/old.halfway/conflicts"
    for name in $halfway_files; do [ ! -e "$own/$name" ] || cp -pR "$own/$name" "$work/old.halfway"; done
    to_halfway=- && say "called off" "$now_halfway"
  elif [ "$now_halfway" = - ] && [ -d "$store/$target.halfway" ]; then
    cp -pR "$store/$target.halfway" "$work/new.halfway" && to_halfway=$start_halfway && say resumed "$start_halfway"
  else
    say "began halfway" "$start_halfway"
  fi
}

plan_stashes() {
  for stash in $(stashes_only_in "$start_stashes" "$end_stashes,$now_stashes"); do
    git rev-list --objects --quiet --missing=allow-promisor "$stash" --not --all -- 2>/dev/null || { say pruned && continue; }
    echo "$stash" >>"$work/stashes" && say "stash back" "$(git log -1 --no-show-signature --format=%s "$stash" --)"
  done
  for stash in $(stashes_only_in "$end_stashes" "$start_stashes"); do
    case $now_stashes in *"$stash"*) say "stash stays" "$(git log -1 --no-show-signature --format=%s "$stash" --)" ;; esac
  done
}
