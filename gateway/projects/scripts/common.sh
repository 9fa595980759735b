# Goes before every other script. They run at the workspace root, and print rows of fields separated by tabs.
set -eu
trap 'exit 143' TERM # so that a script which is stopped still removes its temporary files
cd -P . && root=$PWD
builders=$root/.builders
[ ! -L "$builders" ] || [ ! -d "$builders" ] || builders=$(readlink -f "$builders") # git knows a worktree by its real path
tab='	'
export GIT_TERMINAL_PROMPT=0 GIT_OPTIONAL_LOCKS=0 GIT_LITERAL_PATHSPECS=1 GH_PROMPT_DISABLED=1 NO_COLOR=1
export GH_NO_UPDATE_NOTIFIER=1 LANGUAGE=en

git() { command git -c core.quotePath=false "$@"; }
row() { (IFS=$tab && printf '%s\n' "$*"); }
fail() { printf '%s\n' "$*" >&2 && exit 1; }
is_there() { [ -e "$1" ] || [ -L "$1" ]; }

# The real path of a file that need not exist yet. Links may not lead out of the workspace.
inside() (
  known=$root/$1 rest=
  until is_there "$known"; do rest=/${known##*/}$rest known=${known%/*}; done
  known=$(readlink -f "$known") || fail "$1 is a broken link."
  case $known$rest/ in */../*) ;; "${root%/}"/*) printf %s "$known$rest" && exit ;; esac
  fail "$1 leads out of the workspace."
)

source_of() { if [ "$1" = workspace-root ]; then printf %s "$root"; else printf %s "$root/repos/$1"; fi; }

# Not a mirror, where a builder's plain `git push` would overwrite every branch of the remote.
is_bare() { [ -f "$1/HEAD" ] && [ -d "$1/objects" ] && ! grep -qsi 'mirror *= *true' "$1/config"; }

# The names of the repositories that builders can be made from.
sources() {
  [ ! -e "$root/.git" ] || echo workspace-root
  for path in "$root"/repos/*; do if [ -e "$path/.git" ] || is_bare "$path"; then printf '%s\n' "${path##*/}"; fi; done
}

# Which of those this checkout was made from. A Taskfile may have named its folder otherwise, or made a clone.
source_name() (
  store() { cd -P "$(git rev-parse --git-common-dir)" && pwd; }
  ours=$(store) alike=
  while IFS= read -r name; do
    [ -z "$name" ] || [ "$(within "$(source_of "$name")" store 2>/dev/null)" != "$ours" ] || { printf %s "$name" && exit; }
    [ "$name" != "${PWD##*/}" ] || alike=$name
  done <<END
$(sources)
END
  printf %s "$alike"
)

# FOLDER COMMAND...: runs it there. If that checkout is damaged, git must not turn to the one around it.
within() (
  cd -P "$1" && shift || exit
  export GIT_CEILING_DIRECTORIES="${PWD%/*}"
  "$@"
)

# Calls a function inside each repository of a folder, with its name. The folder may itself be one, named ".".
each_repo() {
  if [ -e "$1/.git" ]; then
    within "$1" "$2" .
  else
    for path in "$1"/* "$1"/.[!.]*; do
      if [ -e "$path/.git" ] && [ ! -L "$path" ]; then within "$path" "$2" "${path##*/}"; fi
    done
  fi
}

branch() { git symbolic-ref --quiet --short HEAD || :; }
home_remote() { git remote | grep -x origin || git remote | head -n 1; }
remote() { git config "branch.$(branch).remote" | grep -vx '\.' || home_remote; }
is_commit() { git rev-parse --quiet --verify "$1^{commit}" >/dev/null; }
commits() { git rev-list --count "$@" -- 2>/dev/null || echo 0; } # a new repository has no HEAD
changed_files() { git status --porcelain --untracked-files=normal --ignore-submodules=none; }

set_config() { git config "$@" || { sleep 1 && git config "$@"; }; } # another builder may hold the file's lock
chosen_base() { git config patchbay.base || :; }                      # see base.sh

checkout_hook() {
  hook=$(git rev-parse --git-path hooks/post-checkout)
  case $hook in /*) ;; *) hook=$PWD/$hook ;; esac
  [ ! -f "$hook" ] || [ ! -x "$hook" ] || printf %s "$hook"
}

# The branch that the repository's own folder has checked out, also when asked in a worktree.
checked_out() { git --git-dir="$(git rev-parse --git-common-dir)" symbolic-ref --quiet --short HEAD || :; }

# Where new work begins: the owner's choice, or the remote's default branch as last fetched, or the nearest thing to it.
starting_point() {
  from=$(home_remote)
  for other in $(chosen_base) ${from:+$(git symbolic-ref --quiet --short "refs/remotes/$from/HEAD" || :) $from/main $from/master} \
    main master $(git config init.defaultBranch || :) $(checked_out); do
    if is_commit "$other"; then printf %s "$other" && return; fi
  done
  git --git-dir="$(git rev-parse --git-common-dir)" rev-parse --quiet --verify HEAD || :
}

# The other branch that this one was made from, if there is one. The last guess is that of a worktree's repository.
base() {
  own=$(branch)
  for other in "$(git config "branch.$own.patchbayBase" || :)" $(chosen_base) origin/HEAD main master "$(checked_out)"; do
    if [ "$other" != "$own" ] && is_commit "$other"; then printf %s "$other" && return; fi
  done
}

# What this branch's work is measured against: its base and that one's upstream, or else its own upstream.
bases() {
  other=$(base)
  printf %s "$other${other:+ }$(git rev-parse --quiet --verify --symbolic-full-name "$other@{upstream}" 2>/dev/null || :)"
}

ignore_folder() (
  cd "$root" && mkdir -p "$1"
  if [ -e .git ] && ! GIT_LITERAL_PATHSPECS=0 git check-ignore --quiet "$1"; then
    exclude=$(git rev-parse --git-path info/exclude)
    mkdir -p "${exclude%/*}" && printf '\n/%s\n' "$1" >>"$exclude" # without a slash, since it can be a link
  fi
)

run_task() { if command -v go-task >/dev/null; then go-task "$@"; else task "$@"; fi; }
