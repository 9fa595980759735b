# BUILDER FOLDER REPOSITORY FILES KILOBYTES: copies the ignored files that .worktreeinclude names, if they are no more than that.
# It prints why any is left out, and lists the others for secrets.sh.
from=$(cd -P "$(source_of "$3")" && pwd) to=$(cd -P "$builders/$1/$2" && pwd) most_files=$4 most_kilobytes=$5
own=$(git -C "$to" rev-parse --absolute-git-dir)
scratch=$(mktemp -d) part=$own/patchbay-copy copies=$own/patchbay-copies
trap 'rm -rf "$scratch" "$part"' EXIT
unset GIT_LITERAL_PATHSPECS # check-ignore refuses it
export LC_ALL=C

say() { row "$1" "$(printf %s "$2" | tr '\001-\037' '?')"; }
real_path() (root=$1 && inside "$2" 2>/dev/null)

make_folder() {
  [ ! -d "$to/$1" ] || return 0
  make_folder "${1%/*}" && mkdir "$to/$1" || return
  [ -n "$(find "$from/$1" -prune -perm -004)" ] || chmod go= "$to/$1"
}

# A link is copied as the file that it leads to, if that is one of the repository's own.
copy() {
  real=$(real_path "$from" "$1") && [ -f "$real" ] && [ "${real#"$from"/.git/}" = "$real" ] || { say link "${1#./}" && return; }
  if ! is_there "$to/$1"; then
    real_path "$to" "$1" >/dev/null || { say link "${1#./}" && return; }
    git -C "$to" check-ignore --quiet -- "$1" 2>/dev/null || { say unignored "${1#./}" && return; }
    make_folder "${1%/*}" && cp -p "$real" "$part" && mv -f "$part" "$to/$1" || { say failed "${1#./}" && return; }
  fi
  grep -qsxF -- "$1" "$copies" || printf '%s\n' "$1" >>"$copies"
}

cd "$from"
list=$from/.worktreeinclude && { is_there "$list" || list=$to/.worktreeinclude; }
[ -f "$list" ] && [ ! -L "$list" ] || { say link .worktreeinclude && exit; }
[ "$(git rev-parse --is-inside-work-tree)" = true ] || { say bare . && exit; }
git ls-files -z --others --ignored --exclude-from="$list" >"$scratch/named"
# With ./ in front no name is an option or a pathspec's magic. One that ends in a slash is another repository.
tr '\n\000' '\001\n' <"$scratch/named" | sed -e '/^\.builders\//d' -e '/\/$/d' -e 's|^|./|' | tr '\n' '\000' |
  git check-ignore -z --stdin | tr '\000' '\n' >"$scratch/wanted"
[ -s "$scratch/wanted" ] || exit 0
[ "$(wc -l <"$scratch/wanted")" -le "$most_files" ] || { say many . && exit; }
size=$(while IFS= read -r path; do [ ! -f "$path" ] || ls -lnLd "$path"; done <"$scratch/wanted" | awk '{ all += $5 } END { printf "%d", all / 1024 }')
[ "$size" -le "$most_kilobytes" ] || { say many . && exit; }
while IFS= read -r path; do copy "$path" </dev/null; done <"$scratch/wanted"
