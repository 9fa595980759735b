# BUILDER FOLDER REPOSITORY: runs the post-checkout hook as `git worktree add` would have, until it has passed once, and prints what it says if it fails.
hook=$(cd "$(source_of "$3")" && checkout_hook)
cd "$builders/$1/$2"
head=$(git rev-parse HEAD) owed=$(git rev-parse --absolute-git-dir)/patchbay-hook
[ -n "$hook" ] && [ -e "$owed" ] || exit 0
unset GIT_LITERAL_PATHSPECS
# Into a file, since a pipe would be held open by whatever it leaves running.
if "$hook" "$(printf %s "$head" | tr 1-9a-f 0)" "$head" 1 >"$owed" 2>&1 </dev/null; then
  rm -f "$owed"
else
  echo "exit code $?" && tail -n 200 "$owed"
fi
