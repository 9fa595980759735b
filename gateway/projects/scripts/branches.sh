# BUILDER...: a row for each repository that has a base, with the fields of a Branch in pulls/branches.py.

# Also as they are written, since git may have rewritten one to a mirror's.
addresses() {
  for each; do { git remote get-url --push "$each"; git config --get-all "remote.$each.url"; } 2>/dev/null || :; done | tr '\n\t' '  '
}

# Whether the branch has a commit that was made on it, which its base may have too by now.
has_worked() {
  made=$(git log --walk-reflogs --no-show-signature --format="%gs$tab%H" "refs/heads/$name" -- 2>/dev/null |
    grep -E '^(commit|cherry-pick|revert|am)[ :]' | head -n 1) || return
  [ -n "$made" ] && git merge-base --is-ancestor "${made##*"$tab"}" "$head"
}

# HEAD is read once, since the agent may commit meanwhile.
describe() {
  head=$(git rev-parse --quiet --verify HEAD 2>/dev/null) && from=$(base) && [ -n "$from" ] || return 0
  name=$(branch) to=$(remote || :) against=$(bases) base_remote= && against=${against% }
  full=$(git rev-parse --symbolic-full-name "${against##* }" 2>/dev/null) || full=
  case $full in
    refs/remotes/*) from=${full#refs/remotes/} && base_remote=${from%%/*} && base_branch=${from#*/} ;;
    *) base_branch=$from ;;
  esac
  ahead=$(commits "$head" --not $against) worked=no
  [ "$ahead" = 0 ] || ! git diff --quiet --no-ext-diff "$from...$head" -- 2>/dev/null || ahead=0 # squashed into its base
  if [ "$ahead" != 0 ] || has_worked; then worked=yes; fi
  made_at=$(git log --walk-reflogs --no-show-signature --date=unix --format=%gd HEAD -- 2>/dev/null | tail -n 1 | tr -cd 0-9)
  row "$builder" "$1" "$PWD" "$(source_name)" "$(cd -P "$(git rev-parse --git-common-dir)" && pwd)" "$name" "$head" "$from" \
    "$base_branch" "$ahead" "$(commits $against --not "$head")" "$worked" \
    "$(git rev-parse --quiet --verify "refs/remotes/$to/$name" || :)" "${made_at:-0}" "$(addresses $to)" \
    "$(addresses $base_remote upstream)"
}
for builder; do each_repo "$builders/$builder" describe; done
