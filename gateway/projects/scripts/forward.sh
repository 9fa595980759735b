# REPOSITORY BASE: fast-forwards the repository's own copy of a remote's branch, such as origin/main.
# It prints why, if that is checked out and was left behind.
forward() {
  name=${1#*/} wanted=refs/remotes/$1
  is_commit "$wanted" && is_commit "refs/heads/$name" && [ "$(commits "$wanted" "^refs/heads/$name")" != 0 ] || return 0
  if [ "$(git rev-parse --is-inside-work-tree)" != true ] || [ "$(branch)" != "$name" ]; then
    git fetch --quiet --no-recurse-submodules . "$wanted:refs/heads/$name" 2>/dev/null || : # not by force, nor under a worktree
  elif [ "$(commits HEAD "^$wanted")" != 0 ]; then
    echo diverged
  elif [ -n "$(changed_files)" ]; then
    echo changed
  else
    git merge --quiet --ff-only --no-overwrite-ignore "$wanted" >&2
  fi
}
within "$(source_of "$1")" forward "$2"
