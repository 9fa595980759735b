# REPOSITORY TIPS OLD-TIP MOVED [CHECKOUT COMMIT]...: merges each head with the base, and the results with each other.
# So a conflict with the base is never taken for one between two heads. Heads are numbered from 0.
# While the base is still at OLD-TIP, only the pairs that have one of the numbers in MOVED are merged. The rows are:
#   tip COMMIT              the newest of TIPS
#   head NUMBER STATE       fits, landed, clashes (with the base) or unreadable
#   pair NUMBER NUMBER HOW PATH...   for each that was merged: clean, conflict or unsure
# uses: rehearsal has_landed
export LC_ALL=C
repository=$1 tips=$2 old_tip=$3 moved=$4 && shift 4
trap 'cd "$root" && clear_stage' EXIT
open_stage "$repository" "$@"
work=.git/work && mkdir "$work" && : >"$work/changes"

tip=${tips%% *}
for each in $tips; do ! git merge-base --is-ancestor "$tip" "$each" || tip=$each; done
row tip "$tip"
merge_as_in "$tip"

# Where a file meets a folder, git moves it to NAME~COMMIT.
paths_in() { sed -e 1d -e 's/~[0-9a-f]\{40,\}$//' "$work/merged"; }

# NUMBER COMMIT: prints its state.
put_on_the_base() {
  code=0 && merge "$tip" "$2" >"$work/merged" 2>/dev/null || code=$?
  [ "$code" -le 1 ] && read -r tree <"$work/merged" || { echo unreadable && return; }
  if [ "$code$tree" = "0$(git rev-parse "$tip^{tree}")" ] || (has_landed "$2" "$tip"); then echo landed && return; fi
  paths_in >"$work/clashes.$1"
  merge_commit "$tree" "$tip" "$2" >"$work/commit.$1"
  git diff-tree -r -t --no-renames --ignore-submodules=none "$tip" "$tree" -- | sed "s/^/$1 /" >>"$work/changes"
  if [ "$code" = 0 ]; then echo fits; else echo clashes; fi
}

number=0
while [ $# -gt 0 ]; do
  state=$(put_on_the_base "$number" "$2")
  row head "$number" "$state"
  number=$((number + 1)) && shift 2
done

# Two can conflict only at a path that both change. A folder counts if one of them removes or replaces it.
overlapping() {
  awk -v moved=" $moved " -v all="$([ "$tip" = "$old_tip" ] || echo yes)" '
    { path = substr($0, index($0, "\t") + 1); is_folder = $3 == "040000"
      for (i = 1; i <= count[path]; i++) {
        other = who[path, i]
        if (other != $1 && !(is_folder && folder[path, i]) && (all || index(moved, " " other " ") || index(moved, " " $1 " ")))
          pairs[other " " $1]
      }
      i = ++count[path]; who[path, i] = $1; folder[path, i] = is_folder }
    END { for (pair in pairs) print pair }' "$work/changes"
}

overlapping | while read -r one other; do
  code=0 && merge "$(cat "$work/commit.$one")" "$(cat "$work/commit.$other")" >"$work/merged" 2>/dev/null </dev/null || code=$?
  cat "$work/clashes.$one" "$work/clashes.$other" >"$work/clashes"
  paths=$(paths_in | awk -v known="$work/clashes" 'BEGIN { while ((getline path <known) > 0) seen[path] } !($0 in seen) { seen[$0]; print }')
  if [ "$code" = 0 ]; then
    row pair "$one" "$other" clean
  elif [ "$code" = 1 ] && [ -s "$work/merged" ] && { [ -n "$paths" ] || [ ! -s "$work/clashes" ]; }; then
    row pair "$one" "$other" conflict "$(printf %s "$paths" | tr '\n' '\t')"
  else
    row pair "$one" "$other" unsure
  fi
done
