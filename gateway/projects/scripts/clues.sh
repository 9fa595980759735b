# REPOSITORY: the files at the top of its base, and the start of those that say how it is built.
cd "$(source_of "$1")"
at=$(starting_point)
[ -n "$at" ] || exit 0
git ls-tree --name-only "$at" -- | while IFS= read -r name; do
  case $name in
    package.json | Makefile | makefile | GNUmakefile | [Jj]ustfile | pyproject.toml | requirements*.txt | composer.json)
      row "$name" "$(git cat-file blob "$at:$name" 2>/dev/null | head -c 200000 | base64 | tr -d '\n')"
      ;;
    *) row "$name" "" ;;
  esac
done
