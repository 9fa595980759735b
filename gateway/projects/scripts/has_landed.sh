# Goes before the scripts that ask whether work is in its base.

# TIP BASE: merged as it is, rebased, or squashed into one commit. It exits if git cannot tell.
has_landed() {
  ! git merge-base --is-ancestor "$1" "$2" || return 0
  unmatched=$(git cherry "$2" "$1") || exit
  case $unmatched in *+*) ;; *) return 0 ;; esac
  fork=$(git merge-base "$1" "$2") || fail "The branch and $2 have no commit in common."
  # With fixed dates it is the same object at each look.
  whole=$(GIT_AUTHOR_DATE='@1 +0000' GIT_COMMITTER_DATE='@1 +0000' git -c user.name=Patchbay -c user.email=patchbay@localhost \
    -c commit.gpgSign=false commit-tree "$1^{tree}" -p "$fork" -m squashed) && unmatched=$(git cherry "$2" "$whole") || exit
  case $unmatched in -*) ;; *) return 1 ;; esac
}
