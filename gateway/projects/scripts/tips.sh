# BUILDER: for each repository with commits of its own, its branch, its tip, its base and its remote's address.
tip() {
  [ -z "$(base)" ] || [ "$(commits HEAD --not $(bases))" = 0 ] ||
    row "$1" "$(branch)" "$(git rev-parse HEAD)" "$(base)" "$(git remote get-url "$(remote)" 2>/dev/null || :)"
}
each_repo "$builders/$1" tip
