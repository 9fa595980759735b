# BUILDER: each branch whose remote holds commits that it once had and has since rebased, amended or dropped.
# No ref is changed. What the builder had is read from its branch's own log, which no fetch adds to.
builder=$1
is_own() {
  case $name in "$builder" | */"$builder") ;; *) return 1 ;; esac
  case $(starting_point) in "$name" | "$to/$name") return 1 ;; esac
}

# What a commit keeps through a rebase or a cherry-pick.
signs() { git log --no-show-signature --format='%ae %at %s' "$@" --; }
is_among() { printf '%s\n' "$2" | grep -qxF -- "$(signs -1 "$1")"; }

# The signs of the commits that were written in this worktree, unlike those that a pull or a reset brought.
written_here() {
  git log --walk-reflogs --no-show-signature --format="%gs$tab%ae %at %s" HEAD "refs/heads/$name" -- |
    grep -E '^(commit|revert|am|[^:]*\((reword|squash|fixup)\))[ :]' | cut -f 2-
}

# Whether the branch has that commit's work again, from a cherry-pick.
was_picked() {
  [ -z "$(git log -1 --format=%H --fixed-strings --grep="(cherry picked from commit $1)" HEAD "^$tip" --)" ] || return 0
  git cherry HEAD "$1" "$1^" 2>/dev/null | grep -q '^-' && is_among "$1" "$gained"
}

# Of a commit that the branch once had. Somebody else's can go only if its work stays: rebased, or squashed into another.
can_go() {
  is_among "$1" "$written" || is_among "$1" "$gained" ||
    git diff-tree --patch --binary "$1" | git apply --reverse --check --cached 2>/dev/null
}

first_few() {
  printf '%s\n' "$1" | head -n 5 | git log --no-walk=unsorted --no-show-signature --stdin --format='%h %s (%an)' | tr '\t\n' ' \t'
}

look() {
  name=$(branch) to=$(remote || :)
  [ -n "$name" ] && [ -n "$to" ] && [ "$(commits HEAD --not $(bases))" != 0 ] || return 0
  had=$(git rev-list --walk-reflogs "refs/heads/$name" -- 2>/dev/null) && [ -n "$had" ] || return 0
  [ -n "$(printf '%s\n' "$had" | git rev-list -1 --stdin ^HEAD --)" ] || return 0
  # If the remote is out of reach, the push says so.
  address=$(git remote get-url --push "$to" 2>/dev/null) || address=$to
  tip=$(git ls-remote -- "$address" "refs/heads/$name" | awk -v ref="refs/heads/$name" '$2 == ref { print $1 }')
  [ -n "$tip" ] || return 0
  is_commit "$tip" ||
    git fetch --quiet --no-tags --no-write-fetch-head --no-recurse-submodules -- "$address" "refs/heads/$name" || :
  is_commit "$tip" || return 0
  unseen=$(printf '%s\n' "$had" | sed 's/^/^/' | git rev-list --stdin "$tip" ^HEAD --)
  [ "$(commits "$tip" ^HEAD)" -gt "$(echo $unseen | wc -w)" ] || return 0
  gained=$(signs HEAD "^$tip") written=$(written_here)
  foreign=$(
    for commit in $unseen; do was_picked "$commit" || echo "$commit"; done
    for commit in $(git rev-list --no-merges "$tip" --not HEAD $(bases) --); do
      case $unseen in *"$commit"*) ;; *) can_go "$commit" || echo "$commit" ;; esac
    done
  )
  if [ -n "$foreign" ]; then verdict=foreign; elif is_own; then verdict=own; else verdict=shared; fi
  lost=${foreign:-$(for commit in $(git rev-list --no-merges "$tip" ^HEAD --); do is_among "$commit" "$gained" || echo "$commit"; done)}
  row "$1" "$name" "$to" "$verdict" "$tip" "$(git rev-parse HEAD)" "$(commits HEAD "^$tip")" "$(commits "$tip" ^HEAD)" \
    "$(echo $lost | wc -w)" "${lost:+$(first_few "$lost")}"
}
each_repo "$builders/$builder" look
