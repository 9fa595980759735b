# [REPOSITORY REMOTE]: whether that remote can be read and, if builders push there, written. It changes nothing.
# With no arguments: each repository with the author of its commits, and its remotes.
export SSH_ASKPASS_REQUIRE=never GCM_INTERACTIVE=never
if [ $# = 0 ]; then
  sources | while read -r name; do
    cd "$(source_of "$name")"
    if ! said=$(git rev-parse --git-dir 2>&1); then row unreadable "$name" "$(printf '%s\n' "$said" | head -n 1)" && continue; fi
    # Without this, git makes up an address from the machine's name.
    author=$(git -c user.useConfigOnly=true var GIT_AUTHOR_IDENT 2>/dev/null || :)
    git -c user.useConfigOnly=true var GIT_COMMITTER_IDENT >/dev/null 2>&1 || author=
    row author "$name" "${author% * *}"
    for each in $(git remote); do row remote "$name" "$each"; done
  done
  exit
fi

cd "$(source_of "$1")"
try() { said=$(git "$@" 2>&1 >/dev/null </dev/null) || { row "$1" "$(printf '%s\n' "$said" | grep -v '^[Ww]arning' | head -n 1 | tr '\t' ' ')" && exit; }; }
try ls-remote -- "$2" HEAD
if [ "$2" = "$(home_remote)" ] && is_commit HEAD; then
  try push --dry-run --no-verify --no-recurse-submodules -- "$2" "HEAD:refs/heads/builder/doctor-$$"
fi
