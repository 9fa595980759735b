# Goes before the scripts that take snapshots. A snapshot is a commit of a repository's files, whose parent is HEAD.
# It has an index and objects of its own, in the git folder's patchbay/. The index remembers what has been read.
# Such a script's first arguments are FOLDER, and the limits on untracked files: BYTES-EACH, BYTES-IN-ALL and COUNT.
folder=$1 max_file=$2 max_total=$3 max_count=$4 && shift 4
newline='
'
listing='ls-files -z -v --stage --others --exclude-standard'
our_settings='-c core.splitIndex=false -c core.fsmonitor=false -c core.ignoreStat=false -c core.safecrlf=false
  -c core.looseCompression=0 -c core.trustctime=true -c core.checkStat=default'
lines() { tr '\n\000' '\001\n'; }
records() { tr '\001\n' '\n\000'; }
ours() { GIT_INDEX_FILE=$cache/index git $our_settings "$@"; }
big_files() { LC_ALL=C cut -d ' ' -f 3- "$cache/big"; }

# GNU-FORMAT BSD-FORMAT: what stat says of each path. They end in NULs.
stat_each() {
  if [ -d /proc/self ]; then set -- -c "$1"; else set -- -f "$2"; fi
  TZ=UTC0 xargs -0 stat "$@" -- 2>/dev/null || :
}
sizes() { tr '\n' '\000' | stat_each '%s %Y %n' '%z %m %N'; }

# Calls a function in each repository that a session in the folder works on, with its path from there.
# "." is the folder's own repository, or in a builder all that lies beside the worktrees.
each_part() {
  case $folder in "$builders"/* | */.builders/*) is_builder=yes ;; *) is_builder= ;; esac
  repos=. inner= && { [ -e "$folder/.git" ] || repos=$(each_repo "$folder" row); }
  if [ -z "$is_builder$repos" ] && top=$(git -C "$folder" rev-parse --show-toplevel 2>/dev/null); then folder=$top repos=.; fi
  # A workspace ignores the repositories in repos/, and that is where a session at its root works.
  [ -n "$is_builder" ] || for path in "$folder"/repos/*; do [ ! -e "$path/.git" ] || inner=${inner}repos/${path##*/}$newline; done
  [ -n "$repos$inner" ] || fail "no repository"
  parts=$repos$newline$inner
  while IFS= read -r each; do [ -z "$each" ] || within "$folder/$each" "$1" "$each" </dev/null; done <<END
$parts
END
  [ -z "$is_builder" ] || [ "$repos" = . ] || within "$folder" beside_the_worktrees "$1"
}

# FUNCTION PART: after take_snapshot, calls it in each submodule or other repository that the part holds.
each_nested() {
  [ -s "$cache/nested" ] || return 0
  outer=$2/ && [ "$2" != . ] || outer=
  while IFS= read -r each; do
    case $newline$parts$newline in *"$newline$outer$each$newline"*) continue ;; esac
    case $each in .builders/*) continue ;; esac
    [ ! -e "$each/.git" ] || [ -L "$each" ] || (leave_store && within "./$each" "$1" "$outer$each") </dev/null
  done <"$cache/nested"
}

# Their snapshots stay with the worktree that has them, whichever repositories are added.
beside_the_worktrees() {
  keeper=${repos%%"$newline"*}
  while IFS= read -r each; do
    { read -r _ link <"$each/.git" || link=.git; } 2>/dev/null
    case $link in /*) ;; *) link=$each/$link ;; esac
    [ ! -d "$link/patchbay/rest.git" ] || { keeper=$each && break; }
  done <<END
$repos
END
  rest=$(git -C "$keeper" rev-parse --absolute-git-dir)/patchbay/rest.git
  [ -d "$rest/info" ] || { git init --quiet --bare --template= "$rest" && mkdir -p "$rest/info"; }
  printf '%s\n' "$repos" node_modules .venv __pycache__ | sed 's/[][*?\\ ]/\\&/g; s|^|/|' >"$rest/info/exclude.$$"
  mv "$rest/info/exclude.$$" "$rest/info/exclude" && export GIT_DIR="$rest" GIT_WORK_TREE="$PWD" && "$1" .
}

# PART: finds the repository's snapshots, and lets git see them. Before a first commit, $head and $head_ref are empty.
open_store() {
  head= head_ref= has_stash=
  {
    IFS= read -r own && IFS= read -r objects || fail "Git cannot read $1."
    while read -r word; do case $word in refs/stash) has_stash=yes ;; HEAD | refs/*) head_ref=$word ;; *) head=$word ;; esac; done
  } <<END
$(exec git rev-parse --absolute-git-dir --git-path objects --revs-only HEAD --symbolic-full-name HEAD refs/stash 2>/dev/null)
END
  case $objects in /*) ;; *) objects=$PWD/$objects ;; esac
  case $objects in *:*) objects=\"$objects\" ;; esac
  store=$own/patchbay && { [ -d "$store/objects" ] || mkdir -p "$store/objects"; }
  export GIT_OBJECT_DIRECTORY="$store/objects" GIT_ALTERNATE_OBJECT_DIRECTORIES="$objects"
}

leave_store() { unset GIT_DIR GIT_WORK_TREE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES; }

# Every prompt waits for this, so it starts as few processes as it can. Our index cannot see a deleted file come back.
is_unchanged() {
  export GIT_INDEX_FILE="$cache/index" && exec git $our_settings update-index --refresh >/dev/null &
  [ ! -e "$cache/deleted" ] || set -- --deleted
  exec git $listing "$@" | cmp -s - "$cache/listed" && { [ ! -s "$cache/big" ] || big_files | sizes | cmp -s - "$cache/big"; }
  is_same=$? && wait $! && [ -d "$cache" ] && return "$is_same"
}

# Sets $snapshot, $staged to the tree of the repository's own index,
# and $extent to "whole", or to "tracked" if the untracked files are too many or too big together.
# Sessions can share a repository, so each change makes a new cache. A lock could be left behind by a kill.
take_snapshot() {
  read -r last snapshot extent last_head staged 2>/dev/null <"$store/latest" || last=none staged=
  cache=$store/$last
  if [ -n "$staged" ] && [ "$last_head" = "${head:--}" ] && is_unchanged 2>/dev/null; then return; fi
  cache=$(mktemp -d "$store/cache.XXXXXX")
  git $listing --deleted | tee "$cache/listed" | lines >"$cache/listing"
  ! grep -aq '^R' "$cache/listing" || : >"$cache/deleted"
  LC_ALL=C sed -n "s/^H 160000 [^$tab]*$tab//p; s|^? \(.*\)/\$|\1|p" "$cache/listing" >"$cache/nested"
  # The repository's own gc can remove an object that the last index names.
  { cp -p "$store/$last/index" "$cache" && follow_their_index "$store/$last" && commit_files; } 2>/dev/null ||
    { copy_their_index && commit_files; } || { rm -rf "$cache" && fail "Git cannot take a snapshot in $PWD."; }
  [ -e "$own/info/sparse-checkout" ] || note_what_is_hidden
  echo "${cache##*/} $snapshot $extent ${head:--} $staged" >"$store/latest"
  ! mv "$store/$last" "$cache/old" 2>/dev/null || rm -rf "$cache/old"
}

# Git does not read a file that is marked assume-unchanged or skip-worktree, so the snapshot may not be true of it.
note_what_is_hidden() {
  hidden=$(LC_ALL=C exec sed -n "s/^[hsS] [^$tab]*$tab//p" "$cache/listing")
  [ -z "$hidden" ] || printf '%s\n' "$hidden" >"$store/$snapshot.hidden"
}

copy_their_index() { rm -f "$cache/index" && { [ ! -f "$own/index" ] || cp -p "$own/index" "$cache"; }; }

# LAST-CACHE: takes over what was staged since, and forgets what is now ignored and what stood in for big files.
# It fails if an entry with a flag has changed, as in a sparse checkout.
follow_their_index() {
  ours ls-files -z -v --stage | lines | LC_ALL=C awk -v none="0 $(printf %s "$snapshot" | tr 1-9a-f 0)\t" '
    of == "big" { sub(/^[^ ]* [^ ]* /, ""); print none $0; next }
    of == "then" { before[$0]; next }
    { tag = substr($0, 1, 1); path = substr($0, tag == "?" ? 3 : index($0, "\t") + 1); sub(/\/$/, "", path) }
    of == "ours" { held[path] = $0; next }
    { is_new = !($0 in before); entry = held[path]; delete held[path] }
    tag == "H" && entry ~ /^[^H]/ || tag !~ /[HMR?]/ && is_new { exit 1 }
    tag == "H" && (entry == "" || is_new && entry != $0) { print substr($0, 3) }
    END { for (path in held) print none path }' of=big "$1/big" of=then "$1/listing" of=ours - of=now "$cache/listing" \
    >"$cache/changes" && { [ ! -s "$cache/changes" ] || records <"$cache/changes" | ours update-index -z --index-info; }
}

# Its size and time, after a NUL so that it counts as not text.
stand_in_for_big_files() {
  while read -r size time _; do printf '\000%s %s' "$size" "$time" >"$cache/$size-$time" && echo "$size-$time"; done <"$cache/big" |
    (cd "$cache" && xargs git --git-dir="$own" hash-object -w --no-filters) | paste - "$cache/big" |
    LC_ALL=C sed "s/$tab[^ ]* [^ ]* /$tab/; s/^/100644 /" | records | ours update-index -z --index-info
  big_files | records | ours update-index -z --assume-unchanged --stdin
}

commit_files() {
  extent=whole add=--all
  LC_ALL=C sed -n 's/^? //p' "$cache/listing" | head -n "$((max_count + 1))" | sizes |
    LC_ALL=C awk "\$1 > $max_file { print; next } { sum += \$1 } END { exit (NR > $max_count || sum > $max_total) }" >"$cache/big" ||
    { extent=tracked add=--update && : >"$cache/big" && copy_their_index; }
  [ ! -s "$cache/big" ] || stand_in_for_big_files
  [ ! -e "$own/info/sparse-checkout" ] || add="$add --sparse"
  ours add $add --ignore-errors || [ $? = 1 ] || return # 1 is for files passed over. Otherwise it has added nothing
  tree=$(ours write-tree) && snapshot=$(GIT_AUTHOR_NAME=Patchbay GIT_AUTHOR_EMAIL= GIT_COMMITTER_NAME=Patchbay \
    GIT_COMMITTER_EMAIL= git commit-tree --no-gpg-sign -m Snapshot ${head:+-p "$head"} "$tree") &&
    staged=$(staged_tree "$cache/staged") && own_what_is_borrowed
}

# SCRATCH-FILE: the tree of their index, without the files that are in conflict. Those leave SCRATCH-FILE.conflicts.
staged_tree() (
  export GIT_INDEX_FILE="$1" && { [ ! -f "$own/index" ] || cp -p "$own/index" "$1"; }
  git $our_settings write-tree 2>/dev/null ||
    { : >"$1.conflicts" && conflicts | as_removals | git $our_settings update-index -z --index-info && git $our_settings write-tree; }
)
conflicts() { git ls-files -z --unmerged; }
as_removals() { lines | LC_ALL=C sed 's/^[0-9]* \([0-9a-f]*\) ./0 \1/' | records; }

# What was only ever staged is among the repository's objects, where its gc would remove it.
own_what_is_borrowed() {
  borrowed=$(git rev-list --objects "$snapshot" "$staged" ${head:+"^$head"} --) || return
  borrowed=$(while read -r id _; do [ -e "$store/objects/${id%"${id#??}"}/${id#??}" ] || echo "$id"; done <<END
$borrowed
END
  )
  [ -z "$borrowed" ] || echo "$borrowed" | git pack-objects --quiet --stdout --window=0 |
    (unset GIT_ALTERNATE_OBJECT_DIRECTORIES && git $our_settings unpack-objects -q)
}
