# PATH VERSION: replaces the file with the input in one step.
# Prints "changed" instead if it is at another version, or a program is seen to have it open for writing.
file=$(inside "$1")
mkdir -p "${file%/*}"
draft=$file.patchbay-$$ && trap 'rm -f "$draft"' EXIT
[ ! -f "$file" ] || cp -p "$file" "$draft"
cat >"$draft"

# Whatever that program wrote next would go to the file that was replaced.
is_being_written() {
  ls -l /proc/[0-9]*/fd/ 2>/dev/null | sed -n 's/^l.w.* [0-9]* -> //p' | grep -qxF -- "$file"
}
version() { if [ -f "$file" ]; then cksum <"$file"; else echo none; fi; }
if [ "$2" = any ] || { ! is_being_written && [ "$2" = "$(version)" ]; }; then mv -f "$draft" "$file"; else echo changed; fi
