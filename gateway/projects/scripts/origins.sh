# BUILDER PROJECT: for each repository, what its branch stands on, and the work for this project that it lacks.
builder=$1 project=$2
origin() {
  own=$(branch) base=$(starting_point)
  [ -n "$base" ] || return 0
  case $base in "$(chosen_base)" | main | master | "$(home_remote)"/*) is_default=yes ;; *) is_default=no ;; esac
  row origin "$1" "$own" "$base" "$(git log -1 --no-show-signature --format='%h of %cs' "$base" --)" \
    "$(commits HEAD --not "$base")" "$(commits "$base" --not HEAD)" "$is_default"
  git for-each-ref --format='%(refname:lstrip=2) %(worktreepath)' refs/heads refs/remotes | while read -r name place; do
    case $place in "$builders"/*) continue ;; esac
    case /$name in
      */"$own" | *"$builder" | */"$project"-* | "/${base#*/}") ;;
      *) continue ;;
    esac
    # What another builder has checked out is its own business, and a remote's copy of a branch is no more work.
    twin=refs/heads/${name#*/}
    git show-ref --quiet --verify "refs/remotes/$name" && git show-ref --quiet --verify "$twin" || twin=
    missing=$(commits "$name" --not HEAD "$base" $twin)
    [ "$missing" = 0 ] || row other "$1" "$name" "$missing"
  done
}
each_repo "$builders/$builder" origin
