# BUILDER: pushes the branch of each repository, never by force.
push() {
  name=$(branch) to=$(remote || :) said=
  if ! git rev-parse --git-dir >/dev/null; then
    result=unreadable
  elif [ -z "$name" ]; then
    result=detached
  elif [ -z "$to" ]; then
    result=local
  elif [ "$(commits HEAD --not $(bases))" = 0 ]; then
    result=empty
  elif said=$(git push --porcelain --set-upstream "$to" "refs/heads/$name:refs/heads/$name" 2>&1); then
    case $said in *"[up to date]"*) result=current ;; *) result=pushed ;; esac
  else
    case $said in *"[rejected]"*) result=behind ;; *) result=failed ;; esac
  fi
  row "$1" "$name" "$result" "$(changed_files | wc -l)" "$(printf %s "$said" | tr '\n\t' '  ')"
}
each_repo "$builders/$1" push
