# Goes before the scripts that must keep private what .worktreeinclude names, also once git no longer ignores it.

# Sets $original to the checkout that this repository's worktrees are made from, and $list. Fails if there is no list.
find_list() {
  original=$(git worktree list --porcelain 2>/dev/null | sed -n '1s/^worktree //p') list=$original/.worktreeinclude
  [ -n "$original" ] && { [ -f "$list" ] || { list=$(git rev-parse --show-toplevel)/.worktreeinclude && [ -f "$list" ]; }; }
}

# Of the paths in its input, which end in NULs: those that the list names and the original has. Quoted, one a line.
copies() { GIT_LITERAL_PATHSPECS=1 xargs -0 git -c core.quotePath=false -C "$original" ls-files --others --ignored --exclude-from="$list" -- .git 2>/dev/null || :; }
