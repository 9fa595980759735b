# BUILDER TARGET HOW ARGUMENT...: makes .builders/TARGET, which is the builder or one more repository in it.
# HOW is "git" with repositories, "task" with the task's arguments, or "undo".
# Until the target is whole, a marker names it and the branches from before, so that any attempt can be undone.
builder=$1 target=$2 how=$3 && shift 3
folder=$builders/$builder marker=$builders/.$builder.unfinished lenient=$builders/.$builder.git-for-task
new_branch=builder/$builder
git check-ref-format "$new_branch" || new_branch=builder/$(printf %s "$builder" | tr -c 'A-Za-z0-9_' -)

undo() {
  [ -f "$marker" ] || return 0
  made=$(head -n 1 "$marker")
  case $made/ in */../*) fail "$marker is damaged." ;; "$builder"/*) ;; *) fail "$marker is damaged." ;; esac
  made=$builders/$made
  sources | while read -r name; do
    cd "$(source_of "$name")"
    branches=$(git worktree list --porcelain | while read -r field value; do
      case $field in
        worktree) case $value/ in "$made"/*) ours=$value && rm -rf "$value" ;; *) ours= ;; esac ;;
        branch) [ -z "$ours" ] || echo "${value#refs/heads/}" ;;
        "") [ -z "$ours" ] || git worktree remove --force --force "$ours" >&2 ;;
      esac
    done)
    for each in $branches "$new_branch"; do
      grep -qxF "$name $each" "$marker" || git branch --quiet -D "$each" 2>/dev/null || :
    done
  done
  rm -rf "$made" "$lenient" && rm -f "$marker"
}

# BRANCH BASE [OLD-TIP]: the commit that a builder's branch should be at. Work that it or the remote's copy holds is taken up.
best_tip() {
  tip=$2
  for held in "refs/remotes/$(home_remote)/$1" ${3:+"$3"}; do
    if is_commit "$held" && ! git merge-base --is-ancestor "$held" "$tip"; then
      git merge-base --is-ancestor "$held" "$2" || tip=$held
    fi
  done
  git rev-parse "$tip^{commit}"
}

note_base() { set_config "branch.$1.patchbayBase" "$2"; }

# For fresh.sh and hook.sh. The hook runs later, when it has its files, and where its failure costs no builder.
mark_as_new() { echo "$(date +%s)-$$" >"$(git rev-parse --absolute-git-dir)/patchbay-new"; }
owe_the_hook() { : >"$(git rev-parse --absolute-git-dir)/patchbay-hook"; }

check_out() {
  keys=$(git rev-parse --git-common-dir)/git-crypt # which looks for them in each worktree's own git folder
  [ ! -d "$keys" ] || ln -s "$keys" "$(git rev-parse --absolute-git-dir)/git-crypt"
  git reset --hard --quiet --no-recurse-submodules 2>/dev/null ||
    GIT_LFS_SKIP_SMUDGE=1 git reset --hard --quiet --no-recurse-submodules
  owe_the_hook
}

add_worktree() (
  cd "$(source_of "$1")"
  base=$(starting_point)
  [ -n "$base" ] || fail "$1 has no commit yet."
  [ -e "$folder/$1" ] || git worktree remove "$folder/$1" 2>/dev/null || : # one whose folder was deleted by hand
  git branch --force --no-track "$new_branch" "$(best_tip "$new_branch" "$base" "refs/heads/$new_branch")"
  note_base "$new_branch" "$base"
  git worktree add --quiet --no-checkout "$folder/$1" "$new_branch"
  within "$folder/$1" check_out
)

# A task's new branch that only took what happened to be checked out is moved. A start that the task named is left.
correct_start() {
  name=$(source_name) # a clone has not been told its source's base
  chosen=$([ -z "$name" ] || within "$(source_of "$name")" chosen_base)
  [ "$chosen" = "$(chosen_base)" ] || [ -z "$chosen" ] || set_config patchbay.base "$chosen"
  own=$(branch) base=$(starting_point)
  [ -n "$own" ] && [ -n "$base" ] || return 0
  [ "$(git reflog show --format=%gs "refs/heads/$own" --)" = "branch: Created from HEAD" ] || return 0
  if git reset --quiet --keep "$(best_tip "$own" "$base")"; then note_base "$own" "$base"; fi
}

undo
[ "$how" != undo ] || exit 0
if is_there "$builders/$target"; then
  [ -n "$(each_repo "$builders/$target" echo)" ] || fail ".builders/$target is in the way, and holds no repository."
  exit 0
fi

# Git runs the post-checkout hook last, and ends as that does. A task gets a git that notes such a failure and goes on.
run_init() (
  mkdir "$lenient" && cat >"$lenient/git" <<'END' && chmod +x "$lenient/git"
#!/bin/sh
case " $* " in *" worktree "* | *" clone "* | *" checkout "* | *" switch "*) ;; *) exec "$REAL_GIT" "$@" ;; esac
trace=${0%/*}/trace.$$
GIT_TRACE2=$trace GIT_TRACE2_BRIEF=1 "$REAL_GIT" "$@" && exit
code=$?
grep -qs '^child_start.*/post-checkout' "$trace" || exit $code
grep '^worktree ' "$trace" >>"${0%/*}/failed"
exit 0
END
  REAL_GIT=$(unset -f git && command -v git) && export REAL_GIT PATH="$lenient:$PATH"
  run_task builder:init "$@" >&2
)
note_failed_hook() { ! grep -qsxF "worktree $PWD" "$lenient/failed" || owe_the_hook; }

ignore_folder .builders
{
  printf '%s\n' "$target"
  sources | while read -r name; do
    git -C "$(source_of "$name")" for-each-ref --format='%(refname:lstrip=2)' refs/heads |
      while read -r each; do printf '%s %s\n' "$name" "$each"; done
  done
} >"$marker.new" && mv "$marker.new" "$marker"
if [ "$how" = task ]; then
  run_init "$@"
  each_repo "$folder" note_failed_hook
  rm -rf "$lenient"
  [ -n "$(each_repo "$folder" echo)" ] ||
    fail "builder:init made no repository in .builders/$builder. Check init_arguments in [projects]."
  each_repo "$folder" correct_start
else
  mkdir -p "$folder"
  for name in "$@"; do add_worktree "$name"; done
fi
each_repo "$builders/$target" mark_as_new
rm "$marker"
