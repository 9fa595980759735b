# BUILDER...: a row for each checkout that has a base: the builder, its folder, the repository, the base's name, its head,
# how many commits of its own it has, and where the base is known to stand. On a git without merge-tree, only its version.
version=$(git version | awk '{ split($3, v, "."); if (v[1] * 1000 + v[2] < 2038) print $3 }')
[ -z "$version" ] || { row "$version" && exit; }

# A Taskfile may have cloned it under another name, from the repository or from that one's remote.
cloned_from() {
  address=$(git remote get-url "$(home_remote)") || return 0
  sources | while IFS= read -r each; do
    source=$(source_of "$each")
    for known in "$source" "$(git -C "$source" remote get-url "$(within "$source" home_remote)" || :)"; do
      [ "${address%.git}" != "${known%.git}" ] || { printf %s "$each" && exit; }
    done
  done
}

short() { case $1 in refs/remotes/*) printf %s "${1#refs/remotes/*/}" ;; *) printf %s "${1#refs/*/}" ;; esac; }
commit_of() { git rev-parse --quiet --verify "$1^{commit}"; }
in_the_source() { commit_of "$1" || commit_of "refs/heads/$(short "$1")"; }

look() {
  own=$(git rev-parse --absolute-git-dir) && head=$(commit_of HEAD) || return 0
  [ ! -d "$own/rebase-merge" ] && [ ! -d "$own/rebase-apply" ] || return 0 # its head is only a part of its work
  against=$(bases) && ref=$(git rev-parse --quiet --verify --symbolic-full-name "${against%% *}") || return 0
  ref=${ref:-${against%% *}} # a commit has no name
  name=$(source_name | grep . || cloned_from) && name=${name:-${PWD##*/}}
  # A clone knows the base only as it was when that last fetched.
  tips=$(within "$(source_of "$name")" in_the_source "$ref" || :; for each in $against; do commit_of "$each"; done)
  row "$builder" "$1" "$name" "$(short "$ref")" "$head" "$(commits HEAD --not $against)" "$(echo $tips)"
} 2>/dev/null
for builder; do each_repo "$builders/$builder" look; done
