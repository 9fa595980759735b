# BUILDER FOLDER [COMMIT BASE]: prints "merged" if the base has that commit's work. Without one, it fetches.
# uses: has_landed
cd "$builders/$1/$2" 2>/dev/null || cd "$(source_of "$2")"
if [ $# = 2 ]; then
  for each in $({ remote || :; home_remote; base | cut -s -d / -f 1 | grep -xF "$(git remote)" || :; } | sort -u); do
    fetch() { git fetch --quiet --no-prune --no-recurse-submodules "$each"; }
    fetch 2>/dev/null || { sleep 1 && fetch; } # another fetch may hold a branch's lock
  done
  exit
fi

is_commit "$3" || fail "The commit $3 is gone."
is_commit "$4" || fail "The base $4 is gone."
if has_landed "$3" "$4" || { is_commit "$4@{upstream}" 2>/dev/null && has_landed "$3" "$4@{upstream}"; }; then echo merged; fi
