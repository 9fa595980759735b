# put|find|remove NAME: an empty file, by which to tell whether two agents work on one disk.
case $1 in
  put) ignore_folder .patchbay && : >"$(inside ".patchbay/$2")" ;;
  find) [ ! -f ".patchbay/$2" ] || echo found ;;
  remove) rm -f "$(inside ".patchbay/$2")" ;;
esac
