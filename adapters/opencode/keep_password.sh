#!/bin/sh
# Runs OpenCode so that the commands it runs cannot learn OPENCODE_SERVER_PASSWORD, which answers their requests:
#   keep_password.sh opencode serve --port 4096
# For a fork, put the prefix of its variables in FORK_PREFIX, such as KILO.
# It needs take_password.js beside it. A parent that has the password in its own environment still shows it in /proc.
set -eu

case " $* " in
*" serve "*) ;;
*) exec "$@" ;; # such as `auth login`, which needs its stdin
esac

variable=${FORK_PREFIX:-OPENCODE}_SERVER_PASSWORD
# With none, OpenCode would serve whoever reaches it.
kept_password=$(printenv "$variable") && [ -n "$kept_password" ] || { echo "$variable: must be set" >&2 && exit 2; }
BUN_INSPECT_PRELOAD=$(dirname "$(realpath "$0")")/take_password.js
# One that nobody uses, so that a program which does not run our script is not left open.
export "$variable=$(head -c 30 /dev/urandom | base64)" BUN_INSPECT_PRELOAD PASSWORD_VARIABLE="$variable"
exec "$@" <<END
$kept_password
END
