# NAMES FOLDER...: a row for each repository in those folders. NAMES, one a line, are those whose files are wanted.
# A row has the folder's number, the part and its path. If wanted, it goes on with its name, its snapshot's tree and HEAD's,
# a digest of what no snapshot holds, and the extent. For one that git cannot read, it ends after the name.
# uses: snapshot
wanted=$1 number=0 && shift

# PART: its name in repos/. Outside the workspace, a folder that is merely called the same is another repository.
name_of() {
  [ -z "${GIT_DIR-}" ] || return 0 # what lies beside the worktrees
  if [ -n "$is_builder" ]; then
    source_name | grep . || printf %s "${PWD##*/}" # one that git cannot read is still listed
  else
    case $PWD/ in "$root"/*) ;; *) [ -f .git ] || [ "$(cd -P "$root/repos/${PWD##*/}" && pwd)" = "$PWD" ] || return 0 ;; esac
    source_name
  fi
}

# PART: what is in its submodules, and the sizes and times of the files that git is told not to look at.
unseen() {
  echo "$extent"
  LC_ALL=C sed -n "s/^[hsS] [^$tab]*$tab//p" "$cache/listing" | sizes
  each_nested nested "$1"
}
nested() { open_store "$1" && take_snapshot && git rev-parse "$snapshot^{tree}" && unseen "$1" || echo tracked; }

read_files() {
  open_store "$1"
  take_snapshot
  rest=$(unseen "$1")
  case $newline$rest$newline in *"${newline}tracked$newline"*) extent=tracked ;; esac
  tree=$(git rev-parse "$snapshot^{tree}")
  row "$number" "$1" "$PWD" "$name" "$tree" "${head:+$(git rev-parse "$head^{tree}")}" \
    "$(printf %s "$rest" | git hash-object --stdin)" "$extent"
}

# In the background, since a failure would not end a function that is called before `||`.
describe() {
  name=$(name_of "$1" 2>/dev/null) || name=
  if [ -n "$name" ] && printf '%s\n' "$wanted" | grep -qxF -- "$name"; then
    read_files "$1" &
    wait $! || row "$number" "$1" "$PWD" "$name"
  else
    row "$number" "$1" "$PWD"
  fi
}

for folder; do
  each_part describe &
  wait $! || : # it holds no repository, or is gone
  number=$((number + 1))
done
