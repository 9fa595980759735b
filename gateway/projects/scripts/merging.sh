# uses: snapshot
# Comparing and merging trees without touching any file. Scratch files go in $work.
# In its lists a path is last on its line, after fields that end in slashes, which `read` leaves whole.
export LC_ALL=C # names need not be UTF-8
plain_index='-c core.sparseCheckout=false -c index.sparse=false -c core.hooksPath=/dev/null'
scratch_git() { GIT_INDEX_FILE=$work/index git $our_settings $plain_index "$@"; }
tree_of() { if [ "$1" = - ]; then git hash-object -t tree /dev/null; else git rev-parse --verify "$1^{tree}"; fi; }

# awk, with the path of a line that has four fields before it.
with_paths() { program=$1 && shift && awk -F / "{ path = substr(\$0, length(\$1 \$2 \$3 \$4) + 5) } $program" "$@"; }

# FROM TO: "MODE/ID/MODE/ID/PATH" for each path that differs. The mode of what is absent is 000000.
differences() {
  git diff-tree -r -z --no-renames --ignore-submodules=none "$(tree_of "$1")" "$(tree_of "$2")" -- >"$work/raw" || exit
  lines <"$work/raw" | awk 'NR % 2 { sides = substr($1, 2) "/" $3 "/" $2 "/" $4; next } { print sides "/" $0 }'
}

# Three "MODE ID" pairs, the base's first: prints the pair that has both changes, or fails.
merge_file() {
  case $1$3$5 in 100???100???100???) ;; *) return 1 ;; esac
  if [ "$3" = "$1" ]; then mode=$5; else mode=$3; fi
  case $2 in "$4") echo "$mode $6" && return ;; "$6") echo "$mode $4" && return ;; esac
  for id in "$2" "$4" "$6"; do git cat-file blob "$id" >"$work/$id" || return; done
  git merge-file --quiet --stdout "$work/$4" "$work/$2" "$work/$6" >"$work/content" 2>/dev/null &&
    id=$(git hash-object -w --no-filters -- "$work/content") && echo "$mode $id"
}

# BASE OURS THEIRS [FILE]: sets $merged to OURS with the changes from BASE to THEIRS, but for the paths in the file.
# Paths that both changed go in $work/both. Those where the changes overlap go in $work/overlaps, and it then fails.
merge_trees() {
  differences "$1" "$2" >"$work/ours" && differences "$1" "$3" >"$work/theirs" || exit
  : >"$work/both" && : >"$work/overlaps"
  with_paths 'of == "left out" { left_out[$0]; next }
    of == "ours" { ours[path] = $3 "/" $4; next }
    path in left_out { next }
    !(path in ours) { print "/////" $3 "/" $4 "/" path; next }
    ours[path] != $3 "/" $4 { print "both/" $1 "/" $2 "/" ours[path] "/" $3 "/" $4 "/" path }' \
    of="left out" "${4:-/dev/null}" of=ours "$work/ours" of=theirs "$work/theirs" >"$work/wanted" || exit
  while IFS=/ read -r is_shared base_mode base_id our_mode our_id their_mode their_id path; do
    entry="$their_mode $their_id"
    if [ -n "$is_shared" ]; then
      printf '%s\n' "$path" >>"$work/both"
      entry=$(merge_file "$base_mode" "$base_id" "$our_mode" "$our_id" "$their_mode" "$their_id") ||
        { printf '%s\n' "$path" >>"$work/overlaps" && continue; }
    fi
    printf '%s\t%s\n' "$entry" "$path"
  done <"$work/wanted" >"$work/entries"
  rm -f "$work/index" && scratch_git read-tree "$(tree_of "$2")" &&
    records <"$work/entries" | scratch_git update-index -z --index-info && merged=$(scratch_git write-tree) || exit
  # Where one side has a file and the other a folder, the index has silently dropped one.
  differences "$2" "$merged" >"$work/effect" || exit
  with_paths 'of == "meant" { meant[substr($0, index($0, "\t") + 1)]; next } !(path in meant) { print path }' \
    of=meant "$work/entries" of=effect "$work/effect" >>"$work/overlaps" || exit
  [ ! -s "$work/overlaps" ]
}
