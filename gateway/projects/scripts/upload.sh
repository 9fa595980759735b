# Runs in a session's folder. Each prompt's files have a folder in .patchbay/uploads/, named DATE-CODE.
#   add FOLDER DRAFT        appends the input to a draft
#   name FOLDER DRAFT NAME SIZE     the same, and then gives the whole draft its name
#   expire DATE MAX-KB      deletes the folders from before that date, and the oldest of those past the size
act=$1 && shift

# The agent may have put a link on the way. Once inside a folder, no link can move us.
enter() {
  wanted=${PWD%/}/$1
  [ -L "$1" ] || mkdir -p "$1"
  [ ! -L "$1" ] && cd -P "./$1" && [ "$PWD" = "$wanted" ] || fail "$wanted is a link, and must be a folder"
}

# NAME LINE. Another session in the folder may be writing the same.
put() {
  [ -L "$1" ] || [ "$(cat "$1" 2>/dev/null)" != "$2" ] || return 0
  rm -rf "$1" && (set -C && echo "$2" >"$1") || [ -f "$1" ]
}

# A .gitignore that ignores itself needs no change to any repository. Agents' search tools obey it too, so a search of
# the project skips the uploads, and the .ignore lets one that starts in their folder see them.
add() {
  enter .patchbay && enter uploads && put .gitignore '*' && enter "$1" && put .ignore '![!.]*' || exit
  [ ! -L "$2" ] || fail "$PWD/$2 is a link"
  [ -e "$2" ] || rm -f .draft-* # of an attempt that was cut off
  cat >>"$2" || { rm -f "$2" && exit 1; }
}

name() {
  add "$@"
  [ $(($(wc -c <"$2"))) = "$4" ] || { rm -f "$2" && fail "Only a part of it arrived"; }
  rm -rf "./$3" && mv "$2" "./$3"
}

expire() {
  [ -d .patchbay/uploads ] && [ ! -L .patchbay ] && [ ! -L .patchbay/uploads ] || return 0
  enter .patchbay && enter uploads
  total=0
  for each in $(ls -t | grep -Ex '[0-9]{8}-[0-9a-f]+'); do
    # An archive that was unpacked there can hold folders that are read-only.
    if [ "${each%-*}" -lt "$1" ] || [ "$total" -gt "$2" ]; then
      rm -rf "$each" 2>/dev/null || { chmod -R u+rwX "$each" && rm -rf "$each"; }
    else
      total=$((total + $(du -sk "$each" | cut -f 1) + 0))
    fi
  done
}

"$act" "$@"
