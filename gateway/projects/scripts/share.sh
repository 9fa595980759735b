# uses: copies
# ACTION NUMBER PATH...: tells of files in a session's folder, in records of six fields that each end in a NUL:
# the path as asked, the real one (from the folder, if inside), an obstacle, size, age in seconds, and its standing in git.
# "look" tries a path in the folder and in its repositories, "find" also searches for its end. NUMBER is the session's age.
# "read" takes real paths, and puts the content after each record. NUMBER is the most bytes that one may have.
action=$1 number=$2 && shift 2
now=$(date +%s) home=${root%/}
if [ -d /proc/self ]; then facts() { stat -c '%s %Y %h' "$1"; }; else facts() { stat -f '%z %m %l' "$1"; }; fi
is_copied() (cd "${real%/*}/" && find_list && [ -n "$(printf '%s\000' "$(git rev-parse --show-prefix)${real##*/}" | copies)" ])

# "old" if it was committed before this work began, else "new", or "unseen" if no snapshot has it.
standing() (
  cd "${real%/*}/" && git rev-parse --git-dir >/dev/null 2>&1 || { echo unseen && exit; }
  ! GIT_LITERAL_PATHSPECS=0 git check-ignore --quiet -- "./${real##*/}" || { echo unseen && exit; }
  if [ -n "$(base)" ]; then old=$(git merge-base HEAD $(bases)); else old=$(git rev-list -1 --before="@$((now - number)) +0000" HEAD); fi
  if git cat-file -e "${old:-none}:./${real##*/}"; then echo old; else echo new; fi
) 2>/dev/null

# FULL-PATH: sets $real, $obstacle, $size, $time and $seen. Fails if nothing is there.
examine() {
  real=$(readlink -f "$1" 2>/dev/null && echo .) && real=${real%??} && [ -e "$real" ] || return 1
  read -r size time names <<END
$(facts "$real")
END
  seen=$(standing || :)
  case $real in "$home"/* | "$root") obstacle= ;; *) obstacle=outside && return ;; esac
  if [ -d "$real" ]; then obstacle=folder
  elif [ ! -f "$real" ]; then obstacle=special
  elif [ "$names" != 1 ]; then obstacle=linked # its other name can be anywhere
  elif [ ! -r "$real" ]; then obstacle=unreadable
  elif [ "$seen" != old ] && is_copied; then obstacle=copied
  fi
}

tell() { printf '%s\000' "$asked" "${real#"$home"/}" "$obstacle" "$size" "$((now - time))" "$seen"; }
try() { if examine "$1"; then tell && found=yes; fi; }

look() {
  found=
  case $asked in /*) try "$asked" && return ;; "~"/*) try "${HOME:-}/${asked#??}" && return ;; esac
  try "$home/$asked"
  [ -z "$found" ] || return 0
  case /$asked/ in */../*) return ;; esac
  for repo in "$home"/* "$home"/repos/*; do [ ! -e "$repo/.git" ] || try "$repo/$asked"; done
  # A session can be deep inside a repository, whose paths start at its top.
  [ -n "$found" ] || ! prefix=$(git rev-parse --show-prefix 2>/dev/null) || case $asked in "$prefix"*) try "$home/${asked#"$prefix"}" ;; esac
}

search() {
  pattern=*/$(printf %s "${asked#./}" | sed 's/[][*?\\]/\\&/g')
  find . -mindepth 1 \( -name '.*' -o -name node_modules -o -name site-packages \) -prune -o -ipath "$pattern" ! -type d -print \
    2>/dev/null | head -n 30 | while IFS= read -r match; do try "$home/$match"; done
}

for asked; do
  case $action in
    look) look ;;
    find) look && { [ -n "$found" ] || search; } ;;
    read)
      [ -n "${copy:-}" ] || { copy=$(mktemp) && trap 'rm -f "$copy"' EXIT; }
      examine "$home/$asked" || continue
      : >"$copy" && { [ -n "$obstacle" ] || head -c "$((number + 1))" "$real" >"$copy" || obstacle=unreadable; }
      size=$(($(wc -c <"$copy"))) && tell && cat "$copy"
      ;;
  esac
done
