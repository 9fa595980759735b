# What the workspace has: repositories, builders with theirs, and the Taskfile's builder tasks.
sources | while read -r name; do row source "$name"; done

list() { row repo "$builder" "$1"; }
for folder in "$builders"/*; do
  builder=${folder##*/}
  case $builder in *[[:cntrl:]]*) continue ;; esac
  if [ -d "$folder" ]; then
    row builder "$builder" "$(head -n 1 "$builders/.$builder.unfinished" 2>/dev/null || :)"
    each_repo "$folder" list
  fi
done

for taskfile in [Tt]askfile.y*ml [Tt]askfile.dist.y*ml; do
  if [ -f "$taskfile" ]; then
    if tasks=$(run_task --list-all --silent 2>&1); then
      printf '%s\n' "$tasks" | grep -x -e builder:init -e builder:cleanup | while read -r name; do row task "$name"; done
    elif grep -q builder "$taskfile"; then
      row task-problem "$(printf %s "$tasks" | tr '\n\t' '  ')"
    fi
    break
  fi
done
