# uses: turns merging
# Moves one repository between the two sides of a plan in $work: "old" and "new". Each step looks at what is there,
# so it can be repeated after a kill, or turned round, and whatever someone has changed meanwhile is left alone.
#   paths, SIDE.prints   the files that differ, and each one's fingerprint on that side
#   SIDE/                those files, as they are to be on the disk
#   SIDE.git             "STAGED-TREE REF TIP HEAD", where HEAD is a ref, or a commit if it is detached
#   SIDE.halfway/        git's files for a merge or rebase that is under way on that side, and its `conflicts`
halfway_files='rebase-merge rebase-apply sequencer MERGE_HEAD MERGE_MSG MERGE_MODE MERGE_RR MERGE_AUTOSTASH SQUASH_MSG
  CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD AUTO_MERGE'
stands_for_newline=$(printf '\001')

say() { row "$1" "$part" "${2-}"; }
say_each() { while IFS= read -r each; do say "$1" "$each"; done; }
theirs() (unset GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES && git -c core.hooksPath=/dev/null "$@")

# FOLDER LINE: sets $file to that path in the folder.
locate() { file=$1/$2 && case $2 in *"$stands_for_newline"*) file=$(printf %s/. "$file" | tr '\001' '\n') && file=${file%/.} ;; esac; }

# FOLDER, after locate: whether a file or link stands where one of its folders should. Sets $blocker.
is_blocked() {
  blocker=${file%/*}
  while [ "$blocker" != "$1" ]; do
    if [ -L "$blocker" ] || { [ -e "$blocker" ] && [ ! -d "$blocker" ]; }; then return 0; fi
    blocker=${blocker%/*}
  done
  return 1
}

# FOLDER: for the path on each line, "PERMISSIONS:ID" of its bytes as they are, or "-" where there is no file.
fingerprints() {
  while IFS= read -r line; do
    locate "$1" "$line"
    if ! is_there "$file" || is_blocked "$1"; then echo -
    elif [ -L "$file" ]; then echo "link:$(printf %s "$(readlink "$file")" | git hash-object --stdin)"
    elif [ -f "$file" ]; then echo file && printf '%s\000' "$file" >&3
    elif [ -d "$file" ]; then echo -
    else echo special
    fi
  done >"$work/kinds" 3>"$work/regular"
  xargs -0 git hash-object --no-filters -- <"$work/regular" >"$work/ids" || exit
  stat_each %a %Lp <"$work/regular" | paste -d : - "$work/ids" |
    awk 'of == "files" { found[++count] = $0; next } { print ($0 == "file" ? found[++used] : $0) }' of=files - of=all "$work/kinds"
}

# FROM TO
put_files() {
  ready=./.patchbay-$turn # on the same disk, so that no file is ever half written
  rm -rf "$ready" && mkdir "$ready" && echo '*' >"$ready/.gitignore" && cp -pPR "$work/$2" "$ready/files" || exit
  : >"$work/looked" && fingerprints . <"$work/paths" >"$work/now.prints"
  paste -d / "$work/now.prints" "$work/$1.prints" "$work/$2.prints" "$work/paths" >"$work/steps"
  sed -n '\|^[^/]*/[^/]*/-/|p' "$work/steps" >"$work/deletions"
  while next_step; do printf '%s\000' "$file" >&4; done <"$work/deletions" 4>"$work/going"
  xargs -0 rm -f <"$work/going"
  sed '\|^[^/]*/[^/]*/-/|d' "$work/steps" >"$work/arrivals" && move_in <"$work/arrivals"
  rm -rf "$ready"
  cut -d / -f 4- "$work/deletions" | remove_emptied_folders
}

# Sets $file to the next one on the input that is still to be changed. One that was saved just now is read again.
next_step() {
  while IFS=/ read -r now from to path; do
    locate . "$path"
    [ ! "$file" -nt "$work/looked" ] || now=$(printf '%s\n' "$path" | fingerprints .)
    case $now in "$to") ;; "$from" | -) return 0 ;; *) say left "$path" ;; esac
  done
  return 1
}

# A few of one folder at a time, since a process for each file is slow.
move_in() {
  while next_step; do
    [ $# = 0 ] || { [ "${file%/*}" = "$into" ] && [ $# -lt 100 ]; } || { mv -f "$@" "$into/" && set --; } || exit
    into=${file%/*}
    ! is_blocked . || fail "${blocker#./} is in the way."
    [ -d "$into" ] || mkdir -p "$into"
    if [ -L "$file" ]; then rm -f "$file"; elif [ -d "$file" ]; then find "$file" -depth -type d -exec rmdir {} +; fi
    set -- "$@" "$ready/files/$file"
  done
  [ $# = 0 ] || mv -f "$@" "$into/"
}

remove_emptied_folders() {
  awk '{ while (sub(/\/[^\/]*$/, "")) print }' | sort -ru | while IFS= read -r line; do
    locate . "$line"
    is_blocked . || [ "$PWD/$line" = "$session_folder" ] || printf '%s\000' "$file"
  done | xargs -0 rmdir 2>/dev/null || :
}

# Copies to the repository's own objects those of a tree or commit that only the snapshots have.
hand_over() {
  git rev-list --objects --missing=allow-promisor "$1" --not --all -- >"$work/objects"
  while read -r id _; do [ ! -e "$store/objects/${id%"${id#??}"}/${id#??}" ] || echo "$id"; done <"$work/objects" |
    git pack-objects --quiet --stdout --window=0 >"$work/pack"
  theirs unpack-objects -q <"$work/pack"
}

# FROM-TREE TO-TREE FROM TO
put_index() {
  [ "$1" != "$2" ] || [ -e "$work/$3.halfway" ] || [ -e "$work/$4.halfway" ] || return 0
  rm -f "$work/staged" && current=$(staged_tree "$work/staged")
  merge_trees "$1" "$current" "$2" || say_each left <"$work/overlaps"
  hand_over "$merged"
  {
    [ ! -e "$work/$3.halfway" ] || as_removals <"$work/$3.halfway/conflicts"
    records <"$work/entries"
    [ ! -e "$work/$4.halfway" ] || { as_removals <"$work/$4.halfway/conflicts" && cat "$work/$4.halfway/conflicts"; }
  } >"$work/updates"
  update_their_index --index-info
  git ls-files -z -v | lines | awk 'of == "then" { flagged["H " $0]; next } $0 in flagged { print substr($0, 3) }' \
    of=then "$work/flagged" of=now - | records >"$work/updates"
  update_their_index --skip-worktree --stdin
}

# OPTIONS, for $work/updates. When files change, an editor's `git status` holds the lock for a moment.
update_their_index() {
  [ -s "$work/updates" ] || return 0
  for _ in 1 2; do
    ! theirs update-index -z "$@" <"$work/updates" 2>/dev/null || return 0
    sleep 1
  done
  theirs update-index -z "$@" <"$work/updates"
}

head_now() { git symbolic-ref --quiet HEAD || tip_of HEAD; }

# REF FROM TO
put_ref() {
  [ "$2" != "$3" ] && [ "$(tip_of "$1")" = "$2" ] || return 0
  if [ "$3" = - ]; then
    theirs update-ref -d "$1" "$2"
  else
    hand_over "$3" && theirs update-ref --no-deref --create-reflog -m "undo: by Patchbay" "$1" "$3" "${2#-}"
  fi
}

# FROM TO
put_head() {
  [ "$1" != "$2" ] && [ "$(head_now)" = "$1" ] || return 0
  case $2 in
    refs/*) theirs symbolic-ref -m "checkout: by Patchbay's undo" HEAD "$2" ;;
    *) theirs update-ref --no-deref -m "checkout: by Patchbay's undo" HEAD "$2" ;;
  esac
}

# FROM TO
put_halfway() {
  for name in $halfway_files; do
    [ ! -e "$work/$1.halfway/$name" ] || rm -rf "${own:?}/$name"
    [ ! -e "$work/$2.halfway/$name" ] || cp -pR "$work/$2.halfway/$name" "$own"
  done
}

put_back_stashes() {
  for stash in $(cat "$work/stashes"); do
    git rev-list --walk-reflogs refs/stash -- 2>/dev/null | grep -qx "$stash" ||
      theirs stash store --quiet --message "$(git log -1 --format=%s "$stash" --)" "$stash"
  done
}

# FROM TO
read_sides() {
  read -r from_staged ref from_tip from_head <"$work/$1.git"
  read -r to_staged _ to_tip to_head <"$work/$2.git"
}

# FROM TO, after read_sides
move() {
  put_files "$1" "$2"
  put_index "$from_staged" "$to_staged" "$1" "$2"
  put_ref "$ref" "$from_tip" "$to_tip"
  put_head "$from_head" "$to_head"
  put_halfway "$1" "$2"
  [ ! -f "$own/index" ] || theirs update-index -q --refresh >/dev/null 2>&1 || :
}
