# URL BUILDER [REPOSITORY BRANCH TIP BASE]...: prints OPEN, MERGED or CLOSED for a pull request.
if command -v gh >/dev/null && gh pr view "$1" --json state --jq .state 2>/dev/null; then exit 0; fi
builder=$2 && shift 2

# Merged as it is, rebased, or squashed into one commit.
has_landed() {
  git merge-base --is-ancestor "$1" "$2" && return
  commits=$(git cherry "$2" "$1") || return
  case $commits in *+*) ;; *) return 0 ;; esac
  whole=$(git -c user.name=Patchbay -c user.email=patchbay@localhost -c commit.gpgSign=false \
    commit-tree "$1^{tree}" -p "$(git merge-base "$1" "$2")" -m squashed) || return
  git cherry "$2" "$whole" | grep -q '^-'
}

is_merged() (
  cd "$builders/$builder/$1" 2>/dev/null || cd "$(source_of "$1")" || exit
  git fetch --quiet "$(remote)" 2>/dev/null || :
  tip=$(git rev-parse --quiet --verify "refs/heads/$2" || echo "$3")
  has_landed "$tip" "$4" || has_landed "$tip" "$4@{upstream}"
)

state=OPEN
while [ $# -gt 0 ]; do
  if is_merged "$@" 2>/dev/null; then state=MERGED && shift 4; else state=OPEN && break; fi
done
echo "$state"
