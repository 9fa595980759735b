# REPOSITORY [BASE]: fetches its remote, with the default branch, the base and builders' branches even if the clone
# follows only one. A base such as upstream/main names a second remote.
cd "$(source_of "$1")"
wanted=${2:-}

fetch_from() {
  from=$1 name=${wanted#"$1"/}
  heads=$(git ls-remote --symref "$from" HEAD ${name:+"refs/heads/$name"})
  default=$(printf '%s\n' "$heads" | sed -n "s|^ref: refs/heads/\(.*\)${tab}HEAD\$|\1|p")
  printf '%s\n' "$heads" | cut -f 2 | grep -qxF "refs/heads/$name" || name=
  set --
  for name in $default $name 'builder/*'; do set -- "$@" -c "remote.$from.fetch=+refs/heads/$name:refs/remotes/$from/$name"; done
  fetch() { git "$@" fetch --quiet --no-prune --no-recurse-submodules "$from"; }
  fetch "$@" 2>/dev/null || { sleep 1 && fetch "$@"; } # another fetch may hold a branch's lock
  [ -z "$default" ] || git symbolic-ref "refs/remotes/$from/HEAD" "refs/remotes/$from/$default"
}

for each in $(git remote); do
  if [ "$each" = "$(home_remote)" ] || [ "${wanted#"$each"/}" != "$wanted" ]; then fetch_from "$each"; fi
done
