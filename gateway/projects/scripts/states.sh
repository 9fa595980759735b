# BUILDER...: the branch of each repository, its uncommitted files, its commits ahead of and behind its base, and its tip.
state() {
  git rev-parse --git-dir >/dev/null || { row "$builder" "$1" "" 0 0 0 no && return; }
  against=$(bases) && against=${against:-HEAD}
  row "$builder" "$1" "$(branch)" "$(changed_files | wc -l)" "$(commits HEAD --not $against)" "$(commits $against --not HEAD)" \
    yes "$(git rev-parse --quiet --verify HEAD || :)"
}
for builder in "$@"; do each_repo "$builders/$builder" state; done
