# REPOSITORY: fetches its remote, with the default branch and builders' branches even if the clone follows only one.
cd "$(source_of "$1")"
from=$(home_remote)
[ -n "$from" ] || exit 0
head=$(git ls-remote --symref "$from" HEAD)
default=$(printf '%s\n' "$head" | sed -n "s|^ref: refs/heads/\(.*\)${tab}HEAD\$|\1|p")
set --
for name in $default 'builder/*'; do set -- "$@" -c "remote.$from.fetch=+refs/heads/$name:refs/remotes/$from/$name"; done
fetch() { git "$@" fetch --quiet --no-prune --no-recurse-submodules "$from"; }
fetch "$@" 2>/dev/null || { sleep 1 && fetch "$@"; } # another fetch may hold a branch's lock
[ -z "$default" ] || git symbolic-ref "refs/remotes/$from/HEAD" "refs/remotes/$from/$default"
