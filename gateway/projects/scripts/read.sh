# LIMIT PATH...: for each, its version, its size, its age in seconds and its content in base64.
# The size of a missing file is -1.
limit=$1 && shift
copy=$(mktemp) && trap 'rm -f "$copy"' EXIT
for path in "$@"; do
  file=$(inside "$path")
  if [ -f "$file" ]; then
    head -c "$((limit + 1))" "$file" >"$copy"
    saved=$(date -r "$file" +%s || date +%s)
    row "$(cksum <"$copy")" "$(wc -c <"$copy")" "$(($(date +%s) - saved))" "$(base64 <"$copy" | tr -d '\n')"
  else
    row none -1 0 ""
  fi
done
