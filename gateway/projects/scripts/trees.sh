# NAMES FOLDER...: a row for each repository in those folders. NAMES, one a line, are those whose files are wanted.
# A row has the folder's number, the part and its path. If wanted, it goes on with its name, its snapshot's tree, a digest
# of what no snapshot holds, the extent, and what its work still lacks. For one that git cannot read, it ends after the name.
# uses: snapshot
wanted=$1 number=0 at_once=4 && shift

# Its name in repos/. Outside the workspace, a folder that is merely called the same is another repository.
name_of() {
  [ -z "${GIT_DIR-}" ] || return 0 # what lies beside the worktrees
  if [ -n "$is_builder" ]; then
    read -r _ link <.git || link=
    case $link in
      "$root/repos/${PWD##*/}/.git/worktrees/"*) printf %s "${PWD##*/}" ;; # the usual case, which needs no process
      *) source_name | grep . || printf %s "${PWD##*/}" ;;                 # one that git cannot read is still listed
    esac
  else
    case $PWD/ in "$root"/*) ;; *) [ -f .git ] || [ "$(cd -P "$root/repos/${PWD##*/}" && pwd)" = "$PWD" ] || return 0 ;; esac
    source_name
  fi
}

# The edits to files that git is told not to look at. In a sparse checkout, a missing one is no edit.
hidden_edits() (
  LC_ALL=C grep -aq '^[hsS] ' "$cache/listing" || exit 0
  export GIT_INDEX_FILE="$store/hidden.$$.$number" && trap 'rm -f "$GIT_INDEX_FILE"' EXIT
  LC_ALL=C sed -n 's/^[hsS] //p' "$cache/listing" | records | git $our_settings update-index -z --index-info
  [ ! -e "$own/info/sparse-checkout" ] || set -- --diff-filter=d
  git $our_settings diff --full-index --no-ext-diff --no-textconv --no-color --unified=0 "$@"
)

# Sets $tree and $committed, the trees of the snapshot and of HEAD.
read_trees() {
  open_store "$1"
  take_snapshot
  set -- $(git rev-parse "$snapshot^{tree}" ${head:+"$head^{tree}"})
  tree=$1 committed=${2-}
}

# PART: what differs from its snapshot or from its submodules' commits. Empty if nothing does.
unseen() {
  hidden_edits
  each_nested nested "$1"
}
nested() {
  read_trees "$1"
  [ "$extent" = whole ] || echo tracked
  [ "$tree" = "$committed" ] || echo "$1 $tree"
  unseen "$1"
}

read_files() {
  read_trees "$1"
  rest=$(unseen "$1") lacks=
  case $newline$rest$newline in *"${newline}tracked$newline"*) extent=tracked ;; esac
  if [ "$tree$rest" != "$committed" ]; then
    lacks=commit
  else
    pushed=$(git for-each-ref --format='%(tree)' "refs/remotes/*/${head_ref#refs/heads/}")
    case ${pushed:-$tree} in *"$tree"*) ;; *) lacks=push ;; esac
  fi
  row "$number" "$1" "$PWD" "$name" "$tree" "${rest:+$(printf %s "$rest" | git hash-object --stdin)}" "$extent" "$lacks"
}

loosely() { printf '%s\n' "$1" | sed 's/[._]/-/g'; } # as in ready/repos.py

# In the background, since a failure would not end a function that is called before `||`.
describe() {
  name=$(name_of 2>/dev/null) || name=
  if [ -n "$name" ] && loosely "$wanted" | grep -qixF -- "$(loosely "$name")"; then
    read_files "$1" &
    wait $! || row "$number" "$1" "$PWD" "$name"
  else
    row "$number" "$1" "$PWD"
  fi
}

for folder; do
  each_part describe & # it fails if the folder holds no repository, or is gone
  [ $(((number += 1) % at_once)) != 0 ] || wait
done
wait
