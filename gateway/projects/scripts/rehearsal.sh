# Goes before the scripts of a rehearsal. All that they write is in one hidden folder, which no list of builders sees.
# It holds a repository that borrows the objects and settings of the real one, so that one gains no worktree, ref or object.
stage=$builders/.rehearsal

# A check may have left folders that cannot be written, as Go's module cache has.
clear_stage() { rm -rf "$stage" 2>/dev/null || { chmod -R u+rwX "$stage" && rm -rf "$stage"; }; }

store_of() { within "$1" git rev-parse --path-format=absolute --git-common-dir; }

# REPOSITORY [CHECKOUT COMMIT]...: makes it, with no files, and goes there. A checkout is a path from the builders.
open_stage() {
  name=$1 && shift
  model=$(store_of "$(source_of "$name")" 2>/dev/null || store_of "$builders/$1")
  ignore_folder .builders && clear_stage
  GIT_DEFAULT_REF_FORMAT=files git init --quiet --template= --initial-branch=patchbay-rehearsal \
    --object-format="$(git --git-dir="$model" rev-parse --show-object-format)" "$stage/$name"
  cd "$stage/$name" && mkdir -p .git/info .git/hooks .git/objects/info
  for file in info/exclude info/attributes shallow; do [ ! -f "$model/$file" ] || cp "$model/$file" ".git/$file"; done
  [ ! -d "$model/git-crypt" ] || ln -s "$model/git-crypt" .git/git-crypt
  git --git-dir="$model" for-each-ref --format='%(objectname) %(refname)' refs/heads refs/remotes refs/tags >.git/packed-refs
  printf '%s\n' "$model/objects" >.git/objects/info/alternates
  while [ $# -gt 0 ]; do borrow "$(store_of "$builders/$1")" && shift 2 || exit; done
  git config lfs.storage "$model/lfs" && git config include.path "$model/config"
  printf '[core]\nbare = false\nsparseCheckout = false\nfsmonitor = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n' >>.git/config
}

# STORE: a clone has objects of its own, and its history may end sooner.
borrow() {
  ! grep -qxF "$1/objects" .git/objects/info/alternates || return 0
  printf '%s\n' "$1/objects" >>.git/objects/info/alternates
  [ ! -f "$1/shallow" ] || while read -r last; do
    git --git-dir="$model" cat-file -e "$last" 2>/dev/null || echo "$last" >>.git/shallow
  done <"$1/shallow"
}

# COMMIT: git reads how to merge a file from the folder, and not from what it merges.
merge_as_in() { git cat-file blob "$1:.gitattributes" >.gitattributes 2>/dev/null || :; }

# OURS THEIRS: prints the merged tree, and then the paths that conflict. Its status is 1 if any do, and more if it cannot tell.
merge() { git merge-tree --write-tree --name-only --no-messages "$1" "$2"; }

# TREE PARENT PARENT
merge_commit() { git -c user.name=Patchbay -c user.email=patchbay@localhost commit-tree --no-gpg-sign -m Rehearsal -p "$2" -p "$3" "$1"; }
