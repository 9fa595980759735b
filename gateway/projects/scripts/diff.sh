# SHOW PATH LIMIT [SESSION TURN]: compares all the work in a folder with the merge base, or with that turn's mark.
# SHOW is "files" or "patches", or else for one file "patch", "old" or "new".
# For a turn, the input has paths, one a line. Those that are there, but out of git's sight, are printed too.
start=$folder show=$1 wanted=$2 limit=$3 session=${4:-} turn=${5:-}
scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT

compare() {
  open_store "$1"
  part=$1 path=$wanted owner=.
  while IFS= read -r each; do case $wanted/ in "$each"/*) owner=${each:-$owner} ;; esac; done <<END
$parts
END
  if [ "$part" = "$owner" ]; then
    [ "$part" = . ] || { path=${wanted#"$part"} && path=${path#/}; }
  elif [ "$owner" != . ] || { [ "$show" != files ] && [ "$show" != patches ]; }; then
    return 0
  fi
  if [ -n "$turn" ]; then
    read -r marked old old_extent 2>/dev/null <"$store/$session.mark" && [ "$marked" = "$turn" ] || return 0
    take_snapshot
    [ "$old_extent $extent" = "whole whole" ] || { printf 'too big\t\t%s\000' "$part" && return; }
    pwd -P >>"$scratch/compared"
  else
    against=$(bases)
    old=$(git merge-base HEAD ${against:-HEAD} 2>/dev/null || git hash-object -t tree /dev/null)
    take_snapshot
  fi
  set -- -r --no-renames "$old" "$snapshot" -- ${path:+"$path"}
  case $show in
    files)
      printf 'part\t\t%s\000' "$part" && { [ "$extent" = whole ] || printf 'too big\t\t%s\000' "$part"; }
      [ ! -s "$cache/big" ] || big_files | LC_ALL=C sed "s/^/big$tab$tab/" | records
      git diff-tree --numstat -z "$@"
      ;;
    patch*) printf 'patchbay-part %s\n' "$part" && git diff-tree --patch "$@" ;;
    old) git diff-tree --quiet "$@" || git cat-file blob "$old:$path" 2>/dev/null || : ;;
    new)
      ! big_files | grep -qxF -- "$path" || fail "too big"
      git diff-tree --quiet "$@" || git cat-file blob "$snapshot:$path" 2>/dev/null || :
      ;;
  esac || { rm -f "$store/latest" && exit 1; } # the repository's own gc may have taken a part of it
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

{
  each_part compare
  if [ -f "$scratch/compared" ]; then
    cd "$start"
    while IFS= read -r path; do ! is_there "$path" || is_in_sight "$path" || printf 'unseen\t\t%s\000' "$path"; done
  fi
} >"$scratch/all"
head -c "$limit" "$scratch/all"
