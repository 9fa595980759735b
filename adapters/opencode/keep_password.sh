#!/bin/sh
# Runs OpenCode so that the commands it runs cannot learn OPENCODE_SERVER_PASSWORD, which answers their requests:
#   keep_password.sh opencode serve --port 4096
# It needs take_password.js beside it. A parent that has the password in its own environment still shows it in /proc.
set -eu

case " $* " in
*" serve "*) ;;
*) exec "$@" ;; # such as `auth login`, which needs its stdin
esac

# With none, OpenCode would serve whoever reaches it.
kept_password=${OPENCODE_SERVER_PASSWORD:?must be set}
# One that nobody uses, so that a program which does not run our script is not left open.
OPENCODE_SERVER_PASSWORD=$(head -c 30 /dev/urandom | base64)
BUN_INSPECT_PRELOAD=$(dirname "$(realpath "$0")")/take_password.js
export BUN_INSPECT_PRELOAD PASSWORD_VARIABLE=OPENCODE_SERVER_PASSWORD
exec "$@" <<END
$kept_password
END
