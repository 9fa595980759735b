# FOLDER BRANCH COMMIT: whether that commit is the branch's tip, one that it has moved on from, or someone else's.
# What the branch has had is read from its own log, which no fetch adds to.
compare() {
  tip=$(git rev-parse --quiet --verify "refs/heads/$1" || git rev-parse HEAD)
  if [ "$tip" = "$2" ]; then
    relation=same
  elif git merge-base --is-ancestor "$2" "$tip" 2>/dev/null ||
    git rev-list --walk-reflogs "refs/heads/$1" HEAD -- 2>/dev/null | grep -qxF -- "$2"; then
    relation=unpushed
  else
    row foreign "" && return
  fi
  row "$relation" "$(git rev-parse "$2^{tree}")"
}
within "$1" compare "$2" "$3"
