# BUILDER HOW ACT PLACE ARGUMENT...: prints all that removing the builder would lose, set aside and delete.
# If nothing would be lost, ACT "remove" does it. ACT "keep" only sets aside, and "check" changes nothing.
# HOW is "git", which keeps its branches, or "task", which may not. PLACE is where in .builders/ files are set aside.
builder=$1 how=$2 act=$3 place=$builders/$4 && shift 4
folder=$builders/$builder trash=$builders/.$builder.removing
caches='node_modules .venv __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .gradle .next .nuxt .turbo
  .parcel-cache .svelte-kit'
uploads='*/.patchbay/uploads' # copies of what was sent in chat, which would expire anyway

is_checkout() { [ ! -L "$1" ] && { [ -d "$1/.git" ] || [ -s "$1/.git" ]; }; }
has_files() { [ -n "$(find "$1" -path "$uploads" -prune -o ! -type d -print | head -n 1)" ]; }
file_row() { row "$1" "$2" "$(printf %s "$3" | tr '\001-\037' '?')"; }

# Like each_repo, at any depth: git's status says nothing of a submodule's commits, or of an ignored repository.
each_checkout() {
  [ -d "$1" ] || return 0
  found=$(cd "$1" && find . -path "$uploads" -prune -o -name .git -prune \( -type d -o -size +0 \) -print) || row unreadable . ""
  printf '%s\n' "$found" | sort | while IFS= read -r path; do
    path=${path%/.git} && path=${path#./}
    [ -z "$path" ] || within "$1/$path" "$2" "$path" || row unreadable "$path" ""
  done
}

unsaved_commits() {
  if [ "$(git rev-parse --absolute-git-dir)" = "$(cd "$(git rev-parse --git-common-dir)" && pwd -P)" ]; then
    git rev-list --count --all --not --remotes # a clone takes every branch and stash with it
  elif [ "$how" = task ]; then
    git rev-list --count HEAD --not --exclude="$(branch)" --branches --tags --remotes
  else
    git rev-list --count HEAD --not --branches --tags --remotes
  fi
}

at_risk() {
  files=$(changed_files) && unsaved=$(unsaved_commits) || return
  [ -z "$files" ] || printf '%s\n' "$files" | while IFS= read -r line; do row file "$1" "${line#???}"; done
  [ "$unsaved" = 0 ] || row commits "$1" "$unsaved"
}

losses() {
  each_checkout "$folder" at_risk
  ! is_checkout "$folder/." || return 0
  for path in "$folder"/* "$folder"/.[!.]* "$folder"/..?*; do
    if is_there "$path" && ! is_checkout "$path" && has_files "$path"; then file_row file . "${path##*/}"; fi
  done
}

# Only what a tool is known to make again. A folder called build or dist can hold anything.
can_be_rebuilt() {
  if [ -L "$1" ] || [ ! -d "$1" ]; then
    case ${1##*/} in *.pyc | *.tsbuildinfo | .DS_Store | .eslintcache) return 0 ;; *) return 1 ;; esac
  fi
  for cache in $caches; do [ "${1##*/}" != "$cache" ] || return 0; done
  case ${1##*/} in *.egg-info) return 0 ;; venv | env) [ ! -f "$1/pyvenv.cfg" ] || return 0 ;; esac
  grep -qs '^Signature: 8a477f597d28d172789f06886806bc55' "$1/CACHEDIR.TAG"
}

# As .worktreeinclude copied it: the repository's own folder has the same.
is_a_copy() (
  [ -f .git ] && [ "$(git rev-parse --git-dir)" != "$(git rev-parse --git-common-dir)" ] || exit
  original=$(cd -P "$(git rev-parse --git-common-dir)/.." && pwd)/${1#./}
  [ "$(readlink -f "$original")" = "$original" ] && [ -z "$(find "$1" "$original" ! -type f ! -type d | head -n 1)" ] &&
    diff -rq "$1" "$original" >/dev/null
) 2>/dev/null

is_mixed() {
  [ -d "$1" ] && [ ! -L "$1" ] &&
    [ -n "$(find "$1" \( -path "$uploads" -o -name .git -o -name CACHEDIR.TAG -o -name pyvenv.cfg $(printf ' -o -name %s' $caches) \) | head -n 1)" ]
}

# REPOSITORY ./PATH: with $copy_to set, what is to be kept is copied there, by hard links if the disk allows.
# Not moved, since a Taskfile's cleanup may need it, or fail.
sort_out() {
  if ! is_there "$2" || is_checkout "$2" || ! has_files "$2"; then
    :
  elif can_be_rebuilt "$2"; then
    file_row rebuilt "$1" "${2#./}"
  elif is_mixed "$2"; then
    for inner in "$2"/* "$2"/.[!.]* "$2"/..?*; do sort_out "$1" "$inner" || return; done
  elif ! is_a_copy "$2"; then
    file_row kept "$1" "${2#./}"
    [ -n "$copy_to" ] || return 0
    to=$copy_to/$1/$2
    mkdir -p "${to%/*}" && { cp -pPRl "$2" "$to" 2>/dev/null || { rm -rf "$to" && cp -pPR "$2" "$to"; }; }
  fi
}

# All that git's status leaves out: what is ignored, marked as unchanged, or in a submodule that is not checked out.
unseen() {
  lines() { git ls-files -z "$@" | tr '\n\000' '\001\n'; }
  git ls-files >/dev/null || return
  {
    lines --others --directory
    lines -v | LC_ALL=C sed -n 's/^[a-zS] //p'
    lines --stage | LC_ALL=C sed -n "s/^160000 [^$tab]*$tab//p"
  } | while IFS= read -r name; do
    name=./${name%/}
    is_there "$name" || { name=$(printf %s/ "$name" | tr '\001' '\n') && name=${name%/}; }
    sort_out "$1" "$name" || exit
  done
}

# An earlier attempt's copies are never written over: the originals may be gone by now.
free_place() { copy_to=$place && while is_there "$copy_to"; do copy_to=$copy_to/later; done; }

# Only a worktree has a file for .git, and git forgets one whose folder has gone.
forget() {
  was=$folder/$1
  [ ! -f .git ] || git --git-dir="$(git rev-parse --git-common-dir)" worktree remove --force --force "${was%/.}" || :
}

copy_to= lost=
[ "$act" = keep ] || lost=$(losses)
if [ -n "$lost" ]; then printf '%s\n' "$lost" && exit 0; fi
[ "$act" = check ] || { ignore_folder .builders && free_place; }
sorted=$(each_checkout "$folder" unseen)
printf '%s\n' "$sorted"
[ "$act" != check ] || exit 0
if printf '%s\n' "$sorted" | grep -q ^unreadable; then fail "Nothing was deleted, as some files could not be set aside."; fi
[ "$act" = remove ] || exit 0

rm -f "$builders/.$builder.unfinished" # or a later start would undo by it
# Before a task, which may expect an empty folder. An archive that was unpacked there can hold read-only folders.
if [ -d "$folder/.patchbay/uploads" ] && [ ! -L "$folder/.patchbay" ]; then
  [ -L "$folder/.patchbay/uploads" ] || chmod -R u+rwX "$folder/.patchbay/uploads"
  rm -rf "$folder/.patchbay/uploads" && rmdir "$folder/.patchbay" 2>/dev/null || :
fi
if [ "$how" = task ] && [ -d "$folder" ]; then
  run_task builder:cleanup "$@" >&2
  [ -z "$(each_repo "$folder" echo)" ] || fail "builder:cleanup left .builders/$builder in place."
  free_place # for what the task wrote there, or spared
  [ ! -d "$folder" ] || (cd "$folder" && for path in ./* ./.[!.]* ./..?*; do sort_out . "$path" || exit; done)
fi
# Moved aside first, so that a removal which is cut off is never taken for a builder with deleted files.
if is_there "$folder"; then rm -rf "$trash" && mv "$folder" "$trash"; fi
[ -L "$trash" ] || each_checkout "$trash" forget >&2
rm -rf "$trash"
[ ! -d "$place" ] || row place . ""
