# FOLDER SINCE SHOW PATH LIMIT [SESSION TURN]: compares all the work in a folder, committed or not, tracked or not.
# SINCE is "base" for the merge base, "mark" for that turn's mark, or "now" to set the mark.
# SHOW is "files" or "patches", or else for one file "patch", "old" or "new".
# After a mark, the input has paths, one a line. Those that are there, but out of git's sight, are printed too.
start=$1 folder=$1 since=$2 show=$3 wanted=$4 limit=$5 session=${6:-} turn=${7:-}
scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT
case $folder in "$builders"/* | */.builders/*) is_builder=yes ;; *) is_builder= ;; esac

list_untracked() { git ls-files -z --others --exclude-standard >"$scratch/untracked"; }

# A mark holds a copy of each untracked file. A home folder that keeps its dotfiles in git has far too many.
too_many_to_copy() { [ -s "$scratch/untracked" ] && [ "$(tr -cd '\000' <"$scratch/untracked" | wc -c)" -gt 2000 ]; }

# A data set would be copied at every turn, so its size and time stand in for it.
stand_in_for_big_files() {
  tr '\000' '\n' <"$scratch/untracked" | LC_ALL=C sed 's|^|./|' | tr '\n' '\000' |
    xargs -0 sh -c '[ $# = 0 ] || find "$@" -prune -type f -size +8192k' sh 2>/dev/null | while IFS= read -r big; do
    stub=$(printf '\000%s %s' "$(wc -c <"$big")" "$(date -r "$big" +%s)" | git hash-object -w --stdin)
    git update-index --add --cacheinfo 100644 "$stub" "${big#./}" && git update-index --assume-unchanged "$big"
  done
}

# A tree of the files as they are, kept apart so that the repository's index and objects stay untouched.
snapshot() {
  mkdir -p "$1/objects"
  if [ -f "$own/index" ]; then cp -p "$own/index" "$scratch/index"; else rm -f "$scratch/index"; fi
  objects=$own/objects
  [ ! -f "$own/commondir" ] || objects=$(cd "$(git rev-parse --git-path objects)" && pwd)
  export GIT_INDEX_FILE="$scratch/index" GIT_OBJECT_DIRECTORY="$1/objects"
  export GIT_ALTERNATE_OBJECT_DIRECTORIES="$objects${2:+:$2/objects}"
  [ ! -s "$scratch/untracked" ] || stand_in_for_big_files
  git add --all --ignore-errors 2>/dev/null || :
  tree=$(git write-tree)
}

# PART [MARK]: the part is a repository's path in the folder, or "." for all the rest.
compare() {
  own=$(git rev-parse --absolute-git-dir 2>/dev/null) || fail "Git cannot read $1."
  mark=${2:-$own/patchbay/$session} path=$wanted
  [ -f "$scratch/first" ] || printf %s "$own" >"$scratch/first"
  if [ "$1" = "$owner" ]; then
    [ "$1" = . ] || { path=${wanted#"$1"} && path=${path#/}; }
  elif [ "$owner" != . ] || { [ "$show" != files ] && [ "$show" != patches ]; }; then
    return 0
  fi
  read -r marked old 2>/dev/null <"$mark/tree" || marked=
  case $since in
    now)
      [ "$marked" != "$turn" ] || return 0 # a prompt that is sent again keeps its first mark
      list_untracked && rm -rf "$mark"
      ! too_many_to_copy || return 0
      snapshot "$mark" && echo "$turn $tree" >"$mark/tree"
      find "${mark%/*}" -mindepth 1 -maxdepth 1 -mtime +7 -exec rm -rf {} +
      return
      ;;
    mark)
      [ "$marked" = "$turn" ] || return 0
      list_untracked && snapshot "$scratch" "$mark" && pwd -P >>"$scratch/compared"
      ;;
    base)
      against=$(bases)
      old=$(git merge-base HEAD ${against:-HEAD} 2>/dev/null || git hash-object -t tree /dev/null)
      snapshot "$scratch"
      ;;
  esac
  part=$1 && set -- -r --no-renames "$old" "$tree" -- ${path:+"$path"}
  case $show in
    files) printf 'part\t\t%s\000' "$part" && git diff-tree --numstat -z "$@" ;;
    patch*) printf 'patchbay-part %s\n' "$part" && git diff-tree --patch "$@" ;;
    old) git diff-tree --quiet "$@" || git cat-file blob "$old:$path" 2>/dev/null || : ;;
    new) git diff-tree --quiet "$@" || git cat-file blob "$tree:$path" 2>/dev/null || : ;;
  esac
}

# What lies in a builder beside its worktrees, as the files of a repository with no commit.
compare_the_rest() {
  git init --quiet --bare --template= "$scratch/rest" && mkdir "$scratch/rest/info"
  printf '%s\n' "$repos" node_modules .venv __pycache__ | sed 's/[][*?\\ ]/\\&/g; s|^|/|' >"$scratch/rest/info/exclude"
  export GIT_DIR="$scratch/rest" GIT_WORK_TREE="$PWD"
  compare . "$(cat "$scratch/first")/patchbay/$session-rest"
}

is_in_sight() (
  cd -P "$(dirname -- "$1")" || exit
  top=$(git rev-parse --show-toplevel 2>/dev/null || :)
  if grep -qxF -- "$top" "$scratch/compared"; then
    ! GIT_LITERAL_PATHSPECS=0 git check-ignore --quiet -- "./${1##*/}"
  else
    real=$(cd -P "$folder" && pwd)
    case $top/ in "$real"/*) exit 1 ;; esac
    case $PWD/ in "$real"/*) grep -qxF -- "$real" "$scratch/compared" ;; *) exit 1 ;; esac
  fi
)

name() { printf '%s\n' "$1"; }
repos=$(each_repo "$folder" name)
if [ -z "$is_builder$repos" ] && top=$(git -C "$folder" rev-parse --show-toplevel 2>/dev/null); then
  folder=$top repos=.
fi
# A workspace ignores the repositories in repos/, and that is where a session at its root works.
inner=$([ -n "$is_builder" ] || for path in "$folder"/repos/*; do [ ! -e "$path/.git" ] || name "repos/${path##*/}"; done)
[ -n "$repos$inner" ] || fail "no repository"
owner=$(printf '%s\n' "$repos" "$inner" | while IFS= read -r each; do
  case $wanted/ in "$each"/*) name "$each" ;; esac
done | tail -n 1) && owner=${owner:-.}

{
  each_repo "$folder" compare
  name "$inner" | while IFS= read -r each; do [ -z "$each" ] || within "$folder/$each" compare "$each"; done
  [ -z "$is_builder" ] || [ "$repos" = . ] || within "$folder" compare_the_rest
  if [ -f "$scratch/compared" ]; then
    cd "$start"
    while IFS= read -r path; do ! is_there "$path" || is_in_sight "$path" || printf 'unseen\t\t%s\000' "$path"; done
  fi
} >"$scratch/all"
head -c "$limit" "$scratch/all"
