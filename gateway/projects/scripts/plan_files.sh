# uses: restore
# Which files an undo changes, and which it must leave. $start, $end and $now are states, as `unpack` sets them.

# The ids on the input that are stand-ins for big files.
stand_ins() {
  git cat-file --batch-check | awk '$2 == "blob" && $3 < 32 { print $1 }' | git cat-file --batch | tr '\000' '\002' |
    awk '/^\002[0-9]+ [0-9]+$/ && length == size { print id } { id = $1; size = $3 }'
}

# Of the paths in $work/added, those that the rules of the start ignore. The turn only brought them into sight.
ignored_at_the_start() {
  mkdir "$work/rules" && rm -f "$work/index" && scratch_git read-tree "$start_files" || exit
  scratch_git ls-files -z | lines | sed -n '/^\.gitignore$/p; /\/\.gitignore$/p' | records |
    scratch_git checkout-index -z --stdin --prefix="$work/rules/" || exit
  cat "$store/excluded" "$work/rules/.gitignore" >"$work/root rules" 2>/dev/null || :
  mv -f "$work/root rules" "$work/rules/.gitignore" || exit
  with_paths '{ print "./" path }' "$work/added" | records | GIT_LITERAL_PATHSPECS=0 \
    git -C "$work/rules" --git-dir="$own" --work-tree=. check-ignore --no-index -z --stdin >"$work/ignored" || [ $? = 1 ] || exit
  lines <"$work/ignored" | cut -c 3-
}

# Those that are older than the turn, and not moved from what comes back: they were where git does not look.
# Where stat knows no time of birth, the time of the last edit has to do.
older_than_the_turn() {
  git diff-tree -r -z -M -l5000 --diff-filter=R --name-only "$start_files" "$end_files" -- | lines >"$work/moved"
  with_paths '{ print path }' "$work/added" | tr '\n' '\000' | stat_each '%w/%y///%n' '%FB/%Fm///%N' |
    with_paths 'of == "moved" { moved[$0]; next } of == "all" { id[path] = $2; restored[$4]; next }
      ($1 ~ /^[0-9]/ ? $1 : $2) "" < began && !(path in moved) && !(id[path] in restored) { print path }' \
      began="$beginning" of=moved "$work/moved" of=all "$work/all" of=times -
}

# Lists in $work/staying what the snapshots cannot speak for.
find_what_stays() {
  differences "$end_files" "$start_files" >"$work/all"
  with_paths '{ print path }' "$work/all" | say_each touched
  with_paths '$1 ~ /^100/ { print $2 } $3 ~ /^100/ { print $4 }' "$work/all" | stand_ins >"$work/big"
  with_paths 'of == "big" { big[$0]; next }
    of == "nested" { if ($1 == "160000" || $3 == "160000") nested[path] = $1 == $3 ? "quietly" : "nested"; next }
    path in nested { print nested[path] "/" path; next }
    $2 in big || $4 in big { print "big/" path; next }
    { for (folder = path; sub(/\/[^\/]*$/, "", folder);) if (folder in nested) { print "quietly/" path; next } }' \
    of=big "$work/big" of=nested "$work/all" of=all "$work/all" >"$work/reasons"

  export PREFIX="$part/" && [ "$part" != . ] || PREFIX=
  { sed 's|^|spared/|' "$journal/spared" && sed 's|^|hidden/|' "$store/$start_files.hidden" 2>/dev/null || :; } |
    with_paths 'of == "named" { named[$0]; next }
      ("spared/" ENVIRON["PREFIX"] path) in named { print "spared/" path }
      ("hidden/" path) in named { print "hidden/" path }' of=named - of=all "$work/all" >>"$work/reasons"

  with_paths '$3 == "000000"' "$work/all" >"$work/added"
  if [ "$start_extent" != whole ]; then
    with_paths '{ print "quietly/" path }' "$work/added"
  elif [ -s "$work/added" ] && [ "$beginning" != - ]; then
    ignored_at_the_start >"$work/older" && older_than_the_turn >>"$work/older" && sed 's|^|older/|' "$work/older"
  fi >>"$work/reasons"

  # What seems deleted may only have become ignored. A name that differs by case alone may be the same file.
  differences "$end_files" "$now_files" >"$work/since"
  with_paths 'of == "since" { seen[path]; next } of == "added" { added[tolower(path)]; next }
    $1 == "000000" && !(path in seen) && !(tolower(path) in added)' \
    of=since "$work/since" of=added "$work/added" of=all "$work/all" >"$work/deleted"
  with_paths '{ print path }' "$work/deleted" | fingerprints . >"$work/now.prints"
  cut -d / -f 2- "$work/deleted" | paste -d / "$work/now.prints" - |
    with_paths '$1 != "-" { print ($1 ~ ":" $4 ? "quietly/" : "ignored/") path }' >>"$work/reasons"

  awk '!seen[substr($0, index($0, "/"))]++' "$work/reasons" | while IFS=/ read -r reason path; do
    [ "$reason" = quietly ] || say "$reason" "$path"
    printf '%s\n' "$path" >&3
  done 3>"$work/staying"
}

# SIDE TREE [SETTING...]: checks out the paths on the input. Changed attributes must be those of that side.
check_out() {
  side=$1 && rm -f "$work/index" && scratch_git read-tree "$2" && shift 2 && mkdir -p "$work/$side" || exit
  if grep -qE '(^|/)\.gitattributes$' "$work/paths"; then
    records | scratch_git -C "$work/$side" --git-dir="$own" --work-tree=. "$@" checkout-index -f -z --stdin
  else
    records | scratch_git "$@" checkout-index -f -z --stdin --prefix="$work/$side/"
  fi
}

same_but_for_line_ends() { [ "$(tr -d '\r' <"$1" | git hash-object --stdin)" = "$(tr -d '\r' <"$2" | git hash-object --stdin)" ]; }

# The disk has something other than git would check out. Permissions and line ends are carried over.
# Anything else is what no snapshot holds, such as that which a filter strips.
reconcile() {
  locate . "$path"
  case $now$old in *link* | *special* | *-*) say overlap "$path" && return ;; esac
  if [ "${now#*:}" != "${old#*:}" ] && [ "${now#*:}" != "$old_id" ] && ! same_but_for_line_ends "$file" "$work/old/$file"; then
    say unseen "$path" && return
  fi
  if [ "${now#*:}" != "${old#*:}" ] && [ "$new_mode" != 000000 ] && grep -q "$(printf '\r')\$" "$file"; then
    printf '%s\n' "$path" | check_out new "$to_files" -c core.autocrlf=true
  fi
  [ "$new_mode" != "$old_mode" ] || chmod "${now%:*}" "$work/new/$file"
  cp -pf "$file" "$work/old/$file"
}

# A file cannot come back through a link, or where a folder holds what will not be deleted.
check_the_way() {
  locate . "$path"
  if is_blocked .; then
    printf '%s\n' "${blocker#./}"
  elif [ -d "$file" ] && [ ! -L "$file" ]; then
    find "$file" ! -type d -print0 | lines | cut -c 3-
  fi
}

# Sets $to_files, and prepares both sides' files.
plan_files() {
  merge_trees "$end_files" "$now_files" "$start_files" "$work/staying" || { say_each overlap <"$work/overlaps" && return; }
  to_files=$merged && say_each merged <"$work/both"
  while IFS= read -r line; do locate . "$line" && is_there "$file" || printf '%s\n' "$line"; done <"$work/flagged" |
    with_paths 'of == "sparse" { absent[$0]; next } !(path in absent)' of=sparse - of=all "$work/effect" >"$work/changes"
  with_paths '{ print path }' "$work/changes" >"$work/paths"
  with_paths '$1 != "000000" { print path }' "$work/changes" | check_out old "$now_files"
  with_paths '$3 != "000000" { print path }' "$work/changes" | check_out new "$to_files"
  fingerprints . <"$work/paths" >"$work/now.prints"
  fingerprints "$work/old" <"$work/paths" >"$work/old.prints"
  paste -d / "$work/now.prints" "$work/old.prints" "$work/changes" >"$work/steps"
  while IFS=/ read -r now old old_mode old_id new_mode _ path; do
    [ "$now" = "$old" ] || reconcile </dev/null
    case $old_mode/$new_mode in
      000000/*) say restored "$path" && check_the_way >&3 ;;
      */000000) say deleted "$path" ;;
      *) say reverted "$path" ;;
    esac
  done <"$work/steps" 3>"$work/in the way"
  awk 'of == "going" { going[$0]; next } !($0 in going)' of=going "$work/paths" of=found "$work/in the way" | say_each overlap
  for side in old new; do fingerprints "$work/$side" <"$work/paths" >"$work/$side.prints"; done
}
