# BUILDER...: a row for each repository that has a base, with the fields of a Branch in pulls/branches.py.
# uses: has_landed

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

# Whether the agent only went over to this branch, as it does to read a colleague's.
is_borrowed() {
  [ "$name" != "builder/$builder" ] && ! has_worked || return
  moves=$(git log --walk-reflogs --no-show-signature --format="%H %gs" HEAD -- 2>/dev/null) || return
  printf '%s\n' "$moves" | grep -qE '^[0-9a-f]+ checkout: ' &&
    ! printf '%s\n' "$moves" | grep -qE "^$head ((commit|cherry-pick|revert|am|rebase)[ :]|.*: Merge made)"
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
  ahead=$(commits "$head" --not $against) behind=$(commits $against --not "$head") worked=no borrowed=no
  [ "$ahead" = 0 ] || ! git diff --quiet --no-ext-diff "$from...$head" -- 2>/dev/null || ahead=0 # it changes nothing
  if [ "$ahead" != 0 ] || has_worked; then worked=yes; fi
  if [ "$ahead" != 0 ] && [ "$behind" != 0 ] && (has_landed "$head" "$from") 2>/dev/null; then ahead=0; fi
  if is_borrowed; then borrowed=yes; fi
  made_at=$(git log --walk-reflogs --no-show-signature --date=unix --format=%gd HEAD -- 2>/dev/null | tail -n 1 | tr -cd 0-9)
  row "$builder" "$1" "$PWD" "$(source_name)" "$(cd -P "$(git rev-parse --git-common-dir)" && pwd)" "$name" "$head" "$from" \
    "$base_branch" "$ahead" "$behind" "$worked" "$borrowed" \
    "$(git rev-parse --quiet --verify "refs/remotes/$to/$name" || :)" "${made_at:-0}" "$(addresses $to)" \
    "$(addresses $base_remote upstream)"
}
for builder; do each_repo "$builders/$builder" describe; done
