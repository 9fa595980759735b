# REPOSITORY TIP COMMITS [CHECKOUT COMMIT]...: checks out the base with COMMITS merged into it, or fails if they do not merge.
# It borrows from every checkout, since the tip may be one that only somebody else's clone has fetched.
# uses: rehearsal
repository=$1 result=$2 commits=$3 && shift 3
open_stage "$repository" "$@"
merge_as_in "$result"
for commit in $commits; do
  tree=$(merge "$result" "$commit") || fail "$commit does not merge with the others."
  result=$(merge_commit "$tree" "$result" "$commit")
done
rm .gitattributes
git -c core.hooksPath=/dev/null reset --hard --quiet --no-recurse-submodules "$result"
: >.git/patchbay-hook # see hook.sh
