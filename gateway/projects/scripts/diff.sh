# uses: snapshot copies
# SHOW PATH LIMIT: compares all the work in a folder with the merge base.
# SHOW is "files" or "patches", or else for one file "patch", "old" or "new".
# A PATH with a slash in front is a pattern, for files or folders.
show=$1 wanted=$2 limit=$3
all=$(mktemp) && trap 'rm -f "$all"' EXIT

merge_base() { against=$(bases) && git merge-base HEAD ${against:-HEAD} 2>/dev/null || git hash-object -t tree /dev/null; }

marked_as_generated() {
  git check-attr --stdin -z linguist-generated | lines | LC_ALL=C awk '
    NR % 3 == 1 { path = $0 }
    NR % 3 == 0 && $0 != "unspecified" { print ($0 == "unset" || $0 == "false" ? "written" : "generated") "\t\t" path }' | records
}

changed_copies() { if find_list; then git diff-tree --name-only -z "$@" | copies; fi; }

# A path that starts with no part's name is looked for in each, unless one file is wanted.
compare_part() {
  path=$wanted owner=.
  while IFS= read -r each; do case $wanted/ in "$each"/*) owner=${each:-$owner} ;; esac; done <<END
$parts
END
  if [ "$1" = "$owner" ]; then
    [ "$1" = . ] || { path=${wanted#"$1"} && path=${path#/}; }
  elif [ "$owner" != . ] || { [ "$show" != files ] && [ "$show" != patches ]; }; then
    return 0
  fi
  open_store "$1"
  old=$(merge_base)
  compare "$1"
}

# A submodule is compared with the commit that the merge base has for it.
compare_nested() {
  name=${1#"$part"/}
  case $path/ in
    /*) ;;
    "$name"/?*) path=${path#"$name"/} ;;
    *) case $name/ in "$path"/*) [ "$show" = files ] || [ "$show" = patches ] || return 0 ;; *) return 0 ;; esac && path= ;;
  esac
  open_store "$1"
  old=$(printf '%s\n' "$recorded" | name=$name awk -F "$tab" '$2 == ENVIRON["name"] { split($1, entry, " "); print entry[3] }')
  is_commit "${old:-none}" || old=$(merge_base)
  compare "$1"
}

compare() {
  part=$1
  take_snapshot
  case $path in
    /*) GIT_LITERAL_PATHSPECS=0 && set -- ":(glob,icase)${path#/}" ":(glob,icase)${path#/}/**" ;;
    *) set -- ${path:+"$path"} ;;
  esac
  set -- -r --no-renames "$old" "$snapshot" -- "$@"
  case $show in
    files)
      printf 'part\t\t%s\000' "$part" && { [ "$extent" = whole ] || printf 'too big\t\t%s\000' "$part"; }
      [ ! -s "$cache/big" ] || big_files | LC_ALL=C sed "s/^/big$tab$tab/" | records
      git diff-tree --name-only -z "$@" | marked_as_generated
      git diff-tree --numstat -z "$@"
      ;;
    patch*) printf 'patchbay-part %s\n' "$part" && changed_copies "$@" | sed 's/^/patchbay-copied /' && git diff-tree --patch "$@" ;;
    old) git diff-tree --quiet "$@" || git cat-file blob "$old:$path" 2>/dev/null || : ;;
    new)
      [ -z "$(changed_copies "$@")" ] || fail copied
      ! big_files | grep -qxF -- "$path" || fail "too big"
      git diff-tree --quiet "$@" || git cat-file blob "$snapshot:$path" 2>/dev/null || :
      ;;
  esac || { rm -f "$store/latest" && exit 1; } # the repository's own gc may have taken a part of it
  [ -s "$cache/nested" ] || return 0
  GIT_LITERAL_PATHSPECS=1 recorded=$(git ls-tree -r "$old" | sed -n '/^160000/p')
  each_nested compare_nested "$part"
}

each_part compare_part >"$all"
head -c "$limit" "$all"
