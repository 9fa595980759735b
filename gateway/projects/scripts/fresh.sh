# BUILDER: for each of its checkouts, the repository that it was made from, its mark if it is new, and what it holds
# that git has not seen to: a hook that has yet to run, submodules, files to include, or files in Git LFS.
start_of_lfs_files() {
  GIT_LITERAL_PATHSPECS=0 git ls-files ':(attr:filter=lfs)' | head -n 20 | while IFS= read -r path; do head -c 30 "./$path" && echo || :; done
} 2>/dev/null

look() {
  own=$(git rev-parse --absolute-git-dir) && name=$(source_name) || return 0
  mark=$(find "$own/patchbay-new" -mtime -7 -exec cat {} + 2>/dev/null || :)
  needs=
  if [ -n "$name" ] && { is_there .worktreeinclude || is_there "$(source_of "$name")/.worktreeinclude"; }; then needs=include; fi
  [ ! -f .gitmodules ] || needs="$needs submodules"
  [ ! -e "$own/patchbay-hook" ] || [ -z "$name" ] || [ -z "$(cd "$(source_of "$name")" && checkout_hook)" ] || needs="$needs hook"
  if start_of_lfs_files | grep -q '^version https://git-lfs'; then needs="$needs lfs"; fi
  row "$1" "$name" "$mark" "$needs"
}
each_repo "$builders/$1" look
