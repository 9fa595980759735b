# NAME ACTION [COMMAND]: an owner's command, in a repository's folder. What it prints is kept in the git folder as it comes.
# "run" prints its exit code on a line, and then its output. "rest" prints the output of one that was ended.
# "latest" prints the end of the output so far.
name=$1 action=$2 first_bytes=200000 last_bytes=1800000
own=$(within . git rev-parse --absolute-git-dir)
at=$own/patchbay-$name log=$own/patchbay-$name/log

size() { wc -c <"$1" | tr -d ' '; }

# Keeps the start and the end, so that a command which never stops printing cannot fill the disk.
trim() {
  [ "$(size "$log")" -gt "$((first_bytes + last_bytes))" ] || return 0
  [ -f "$at/first" ] || head -c "$first_bytes" "$log" >"$at/first"
  tail -c "$last_bytes" "$log" >"$at/older" && : >"$log"
}

# Only whole lines stand beside the gap, since half a secret would not be masked.
hand_over() {
  [ -f "$log" ] || return 0
  trim
  if [ -f "$at/first" ]; then
    LC_ALL=C sed '$d' "$at/first" && echo "[The middle of the output is left out.]"
    cat "$at/older" "$log" | tail -c "$last_bytes" | tail -n +2
  else
    cat "$log"
  fi
  rm -rf "$at"
}

# On Linux this also finds those that have left our process group, as browsers and test servers do.
end_its_processes() {
  trap '' TERM
  kill -TERM "-$$" || :
  for signal in TERM KILL; do
    left=$(grep -lF "STARTED_BY_PATCHBAY=$mark" /proc/[0-9]*/environ | cut -d / -f 3)
    [ -n "$left" ] || break
    kill "-$signal" $left || :
    sleep 0.3
  done
} 2>/dev/null

become() {
  unset GIT_OPTIONAL_LOCKS GIT_LITERAL_PATHSPECS
  export CI=true STARTED_BY_PATCHBAY="$mark" # with CI, test runners do not watch, and installers do not ask
  if command -v bash >/dev/null; then set -- bash -e -o pipefail -c "$1"; else set -- sh -e -c "$1"; fi
  # A shell's background job ignores Ctrl-C, and so would the programs that a test interrupts.
  ! env --default-signal true 2>/dev/null || set -- env --default-signal "$@"
  exec "$@"
}

run() {
  rm -rf "$at" && mkdir -m 700 "$at" && mkfifo "$at/pipe" && : >"$log"
  mark=$$-$(date +%s)-$name code=0
  # Through a pipe, since writing to /dev/stderr would empty a file. The copier outlasts a stop, for the last words.
  (trap '' TERM && exec cat "$at/pipe" >>"$log") 2>/dev/null &
  copier=$!
  (while sleep 1 && [ -d "$at" ]; do trim; done) >/dev/null 2>&1 &
  trimmer=$!
  trap 'end_its_processes; exit 143' TERM
  become "$1" </dev/null >"$at/pipe" 2>&1 &
  wait $! || code=$?
  kill "$trimmer" 2>/dev/null || :
  end_its_processes
  (sleep 2 && kill -KILL "$copier") >/dev/null 2>&1 & # something that could not be ended may hold the pipe
  wait "$copier" || :
  kill -KILL $! 2>/dev/null || :
  echo "$code" && hand_over
}

case $action in
  run) run "$3" ;;
  rest) hand_over ;;
  latest) tail -c 8000 "$log" 2>/dev/null || : ;;
esac
