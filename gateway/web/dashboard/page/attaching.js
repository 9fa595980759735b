/** The files that wait to go with the Chat page's next message. */
import { h } from "./dom.js";
import { Refusal } from "./gateway.js";
import { redraw } from "./screen.js";

/** @type {File[]} */
let chosen = [];

/** @param {Iterable<File>} files */
export function attach(files) {
  chosen = [...new Set([...chosen, ...files])];
  redraw();
}

export function hasAttached() {
  return chosen.length > 0;
}

/** They are then the caller's, to send or to attach again. */
export function takeAttached() {
  redraw();
  return chosen.splice(0);
}

export function attachButton() {
  const input = () => /** @type {HTMLInputElement} */ (document.querySelector("input[type=file]"));
  const onchange = () => {
    attach(input().files ?? []);
    input().value = "";
  };
  return [
    h("input", { type: "file", multiple: "", hidden: "", onchange }),
    h("button.link", { type: "button", onclick: () => input().click() }, "Attach files"),
  ];
}

export function attachedFiles() {
  const chip = (/** @type {File} */ file) => {
    const onclick = () => {
      chosen = chosen.filter((each) => each !== file);
      redraw();
    };
    const remove = h("button.menu", { type: "button", "aria-label": `Remove ${file.name}`, onclick }, "×");
    return h("li", {}, h("code", {}, file.name), remove);
  };
  return hasAttached() && h("ul.attached", { "aria-label": "Attached files" }, chosen.map(chip));
}

/** @param {File} file @returns {Promise<Attached>} */
export function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onloadend = () => {
      const address = typeof reader.result === "string" ? reader.result : "";
      const content = address.slice(address.lastIndexOf(",") + 1);
      // A browser gives nothing at all for one that is too large for a string.
      if (address) resolve({ name: file.name, mime: file.type || "application/octet-stream", content });
      else reject(new Refusal("A file is too large or cannot be read, so nothing was sent. Attach another.", 0));
    };
    reader.readAsDataURL(file);
  });
}
