/** Choosing, pasting and dropping files. The extension holds them, since a hidden panel's page is thrown away. */
import { MOST_MEGABYTES, tooLarge } from "../src/cards";
import type { FromPanel } from "../src/types";

export function takeFiles(chooser: HTMLInputElement, post: (message: FromPanel) => void): void {
  const take = (event: Event, files: FileList | null | undefined) => {
    if (!files?.length) return;
    event.preventDefault();
    event.stopPropagation();
    for (const file of files) read(file, post);
  };
  chooser.onchange = (event) => {
    take(event, chooser.files);
    chooser.value = "";
  };
  // Text that is copied from a document often comes with a picture of itself.
  document.body.onpaste = (event) => {
    const isText = event.clipboardData?.types.includes("text/html") && event.clipboardData.getData("text/plain");
    if (!isText) take(event, event.clipboardData?.files);
  };
  document.body.ondragover = (event) => event.preventDefault();
  document.body.ondrop = (event) => take(event, event.dataTransfer?.files);
}

function read(file: File, post: (message: FromPanel) => void): void {
  if (file.size > MOST_MEGABYTES * 2 ** 20) return post({ kind: "problem", text: tooLarge });
  const reader = new FileReader();
  reader.onerror = () => post({ kind: "problem", text: "That cannot be read. Attach a file, not a folder." });
  reader.onload = () => {
    const content = (reader.result as string).split(",")[1] ?? "";
    post({ kind: "attach", file: { name: file.name, mime: file.type || "application/octet-stream", content } });
  };
  reader.readAsDataURL(file);
}
