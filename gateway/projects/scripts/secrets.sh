# DIGEST: for each checkout here, the start of each text file that include.sh copied, as it is now, and of its committed
# example. First comes a digest of them, and nothing follows if it is that one.
# Or "public": those words of its input that a checkout's path or its committed files have too.
has_copies() { copies=$(git rev-parse --absolute-git-dir 2>/dev/null)/patchbay-copies && [ -f "$copies" ]; }
each_copy() { while IFS= read -r path; do [ ! -f "$path" ] || "$@" </dev/null || :; done <"$copies"; }
packed() { head -c 65536 | base64 | tr -d '\n'; }

start() { head -c 65536 -- "$path"; }
starts() { ! has_copies || each_copy start; }

show() {
  grep -qI . "$path" || return 0
  row copy "$(packed <"$path")"
  for kind in example sample template dist; do row example "$(git cat-file blob "HEAD:$path.$kind" 2>/dev/null | packed)"; done
}
show_all() { ! has_copies || each_copy show; }

find_words() {
  for word in $words; do
    if printf %s "${PWD##*/.builders/}" | grep -qiF "$word" || git grep -qIiwF -e "$word" HEAD --; then row "$word"; fi
  done
}

if [ "$1" = public ]; then words=$(cat) && each_repo . find_words && exit; fi
digest=$(each_repo . starts | cksum | tr -c '0-9\n' x)
row "$digest"
[ "$digest" = "$1" ] || each_repo . show_all
