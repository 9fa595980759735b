# REPOSITORY BASE: notes in the repository which branch an owner has chosen, for the scripts that start from it or
# compare with it. If there is no such branch, nothing is noted, and those that there are get printed.
cd "$(source_of "$1")"
if [ -z "$2" ]; then git config --local --unset-all patchbay.base || : && exit; fi
for ref in "refs/remotes/$(home_remote)/$2" "refs/remotes/$2" "refs/heads/$2" "refs/tags/$2"; do
  if git show-ref --quiet --verify "$ref"; then set_config patchbay.base "${ref#refs/*/}" && exit || exit; fi
done
row unknown
git for-each-ref --count=500 --format="branch$tab%(refname:lstrip=2)" refs/heads
git for-each-ref --count=500 --format="branch$tab%(refname:lstrip=3)" refs/remotes
