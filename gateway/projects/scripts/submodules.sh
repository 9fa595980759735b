# BUILDER FOLDER [REPOSITORY]: checks out each submodule that is still empty, at any depth, and prints those that fail.
# One at a time, since git gives up on all after one that it cannot fetch.
[ -z "${3:-}" ] || source=$(cd -P "$(source_of "$3")" && pwd)
unset GIT_LITERAL_PATHSPECS # or git takes its own list of active submodules for a file's name

update() { git "$@" submodule --quiet update --init --force -- ":(literal)$path" 2>&1 </dev/null; }

# The repository's own folder may have what the remote will not give. Git takes no local path unless it is told to.
update_from_the_source() (
  copy=$(cd -P "${source:?}/$prefix$path" && pwd) && [ "$copy" = "$source/$prefix$path" ] && [ -e "$copy/.git" ] || exit
  url=$(git config "${key%.path}.url") && update -c protocol.file.allow=always -c "url.$copy.insteadOf=$url" || exit
  git -C "$path" fetch --quiet "$copy" '+refs/remotes/*:refs/remotes/*' || : # or a cleanup would take its commits for unsaved
)

check_out() (
  prefix=$1
  git ls-files -z --stage | tr '\n\000' '\001\n' | LC_ALL=C sed -n "s/^160000 [^$tab]*$tab//p" | while IFS= read -r path; do
    key=$(git config --file .gitmodules --name-only --fixed-value --get-regexp '\.path$' "$path" | head -n 1)
    [ -n "$key" ] && [ -d "$path" ] && [ ! -L "$path" ] || continue
    if ! ls -A "./$path" | grep -qvxF .git && ! said=$(update) && ! update_from_the_source >/dev/null 2>&1; then
      rm -rf "./$path" && mkdir "./$path" # half of one would count as changed
      row "$prefix$path" "$(printf '%s\n' "$said" | head -n 1 | tr '\t' ' ')"
    elif [ -e "$path/.git" ] && [ -f "$path/.gitmodules" ]; then
      within "./$path" check_out "$prefix$path/"
    fi
  done
)
within "$builders/$1/$2" check_out ""
