/** A card's files, and the documents that its rows stand for. */
import { diff, remark, source } from "./code.js";
import { h } from "./dom.js";
import { HERE } from "./gateway.js";
import { blocks } from "./markdown.js";
import { loaded } from "./parts.js";
import { read, readCard } from "./reads.js";
import { folding } from "./screen.js";

const LONGEST = 500_000;
const PICTURE_NAME = /\.(png|jpe?g|gif|webp|svg)$/i;
const PICTURE = /^image\/(png|jpeg|gif|webp|svg\+xml)$/;

/** @param {Attached} file @param {string} key @param {boolean} atFirst whether it starts unfolded */
export function attachment(file, key, atFirst) {
  const [isOpen, toggle] = folding(`${key} ${file.name}`, atFirst || PICTURE.test(file.mime));
  const bar = h("div.bar", {}, h("button.fold", toggle, h("code", {}, file.name)), download(file));
  return h("div.file", {}, bar, isOpen && content(file));
}

/** Whether it is a picture by itself, and no change to one. @param {Schemas["Document"]} document */
export function isPicture({ name, before }) {
  return typeof before !== "string" && PICTURE_NAME.test(name);
}

/** @param {Schemas["Document"]} document */
export function opened({ name, before, read: after, patch, remarks }) {
  if (typeof before !== "string") {
    return loaded(readCard(after), ({ files }) => [
      ...files.flatMap((file) => [content({ ...file, name }), download(file)]),
      ...remarks.map(remark),
    ]);
  }
  const path = `${HERE}/diff?${new URLSearchParams({ before, read: after, name }).toString()}`;
  const compared = patch ? readCard(patch) : /** @type {Loaded<Card>} */ (read(path, [before, after]));
  return loaded(compared, ({ text, files: [file] }) => {
    const hunks = file && /(?:^|\n)(@@.*)/s.exec(textOf(file))?.[1];
    return [
      blocks(text) || (!hunks && h("p.quiet", {}, "No lines differ.")),
      ...(hunks ? [diff(hunks, remarks)] : remarks.map(remark)),
      file?.content && download(file),
    ];
  });
}

/** @param {Attached} file */
export function textOf(file) {
  return new TextDecoder().decode(bytesOf(file));
}

/** @param {Attached} file */
export function download(file) {
  const onclick = () => {
    // With its own type, a browser might show it as a page of ours.
    const href = URL.createObjectURL(new Blob([bytesOf(file)], { type: "application/octet-stream" }));
    h("a", { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return h("button.link", { type: "button", onclick, "aria-label": `Download ${file.name}` }, "Download");
}

/** @param {Attached} file */
function content(file) {
  // In an `img`, an SVG runs no script and fetches nothing.
  if (PICTURE.test(file.mime)) {
    return h("img.picture", { src: `data:${file.mime};base64,${base64Of(file)}`, alt: file.name });
  }
  const text = file.content.length > LONGEST ? "\0" : textOf(file);
  if (text.includes("\0")) return h("p.quiet", {}, "It is too long to show, or is not text.");
  if (/\.(diff|patch)$/i.test(file.name)) return diff(text);
  return /\.md$/i.test(file.name) ? h("div.paper", {}, blocks(text)) : source(text);
}

/** @param {Attached} file */
function base64Of({ content }) {
  return content.replaceAll("-", "+").replaceAll("_", "/");
}

/** @param {Attached} file */
function bytesOf(file) {
  return Uint8Array.from(atob(base64Of(file)), (each) => each.charCodeAt(0));
}
