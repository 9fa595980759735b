# NAME: makes an empty folder for an assistant, which git ignores, and prints its path.
ignore_folder .patchbay
folder=$(inside ".patchbay/$1")
mkdir -p "$folder" && row "$folder"
