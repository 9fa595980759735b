# BUILDER REPOSITORY REMOTE BRANCH OLD NEW: moves the remote's branch to the commit NEW, provided that it is at OLD.
if said=$(within "$builders/$1/$2" git push --porcelain "--force-with-lease=refs/heads/$4:$5" -- "$3" "$6:refs/heads/$4" 2>&1); then
  result=replaced
else
  case $said in *"(stale info)"*) result=moved ;; *) result=failed ;; esac
fi
row "$result" "$(printf %s "$said" | tr '\n\t' '  ')"
