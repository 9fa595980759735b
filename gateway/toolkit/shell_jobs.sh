# What a workspace's shell reads first. It then reads calls of `start` and `stop`, and answers in lines:
# "ID output PACKED" and "ID errors PACKED", any number of each, then "ID end CODE".
# A script is wanted for as long as its file exists and its lane names it. No process id is kept, since those are
# reused, and mean nothing in another sandbox.
PATH=${PATH_BEFORE_LOGIN:+$PATH_BEFORE_LOGIN:}$PATH # on Linux, /etc/profile replaces the one that the agent's own commands have
files=${TMPDIR:-/tmp}/patchbay-$(id -u)
trap '' HUP # so that scripts are still ended in order when the terminal goes
trap 'rm -f "$files/$shell"-*.sh; wait' EXIT

# In a session of its own, all of a script can be ended, and nothing in it can ask on our terminal. macOS has no setsid.
if command -v setsid >/dev/null; then
  detach() { exec setsid "$@"; }
else
  detach() { exec perl -MPOSIX -e 'setsid; exec @ARGV' "$@"; }
fi

have_folder() { [ -d "$files" ] || mkdir -m 700 "$files"; [ -O "$files" ] && [ ! -L "$files" ]; }
holds_lane() { [ -n "$lane" ] && read -r holder <"$lane" && [ "$holder" = "$id" ]; }
is_wanted() { [ -e "$at.sh" ] && kill -0 $$ && { [ -z "$lane" ] || holds_lane; }; }

# Each line is short and written at once, so that those of several scripts never mix.
send() { gzip | base64 | awk -v to="$id $1" '{ for (i = 1; i <= length; i += 400) { print to, substr($0, i, 400); fflush() } }'; }

take_lane() {
  read -r earlier <"$lane" || earlier=none
  echo "$id" >"$lane"
  tries=50 # if it was killed outright, its files stay
  while [ -e "$files/$earlier.in" ] && [ $((tries -= 1)) != 0 ]; do sleep 0.1; done
}

# The lane is left before the end is told. Afterwards, that could take it from the next script.
leave_lane() { ! holds_lane || rm -f "$lane"; lane=; }
end() { leave_lane && echo "$id end $1"; }

supervise() {
  trap 'leave_lane; rm -f "$at".*' EXIT
  trap exit PIPE && trap '' TERM # it must outlast the shell, to end the script
  if [ -n "$1" ]; then printf %s "$1" | base64 -d | gzip -d; fi >"$at.in" || { end cut && return; }
  [ -z "$lane" ] || take_lane
  is_wanted || { end cut && return; }
  (trap - HUP TERM && detach sh "$at.sh") <"$at.in" >"$at.output" 2>"$at.errors" &
  script=$!
  (while is_wanted; do sleep 0.2; done; kill -TERM "-$script"; sleep 1; kill -KILL "-$script") >/dev/null &
  watchdog=$!
  wait "$script"
  code=$?
  is_wanted || { wait "$watchdog"; end cut && return; }
  kill -KILL "$watchdog"
  [ ! -s "$at.output" ] || send output <"$at.output"
  [ ! -s "$at.errors" ] || tail -c 4000 "$at.errors" | send errors
  end "$code"
}

# ID LANE SOURCE PACKED-INPUT
start() {
  have_folder || files=$(mktemp -d) # another user has taken the name
  id=$1 at=$files/$1 lane=${2:+$files/$2.lane}
  printf %s "$3" >"$at.sh" || { echo "Cannot write in $files" && exit; }
  (supervise "$4") 2>/dev/null 3>&- 4>&- &
}

stop() { rm -f "$files/$1.sh"; }
