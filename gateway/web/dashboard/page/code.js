/** Code, output and diffs. */
import { h } from "./dom.js";

const MOST_LINES = 3000;

/**
 * Spells out the characters that reorder text, with which a command could read as another.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/\p{Bidi_Control}/gu, (each) => `‹U+${each.charCodeAt(0).toString(16).toUpperCase()}›`);
}

/** @param {string} text */
export function source(text) {
  return h("pre", {}, visible(text.trimEnd()));
}

/**
 * @param {string} patch a unified diff
 * @param {Remark[]} remarks on lines of the new side
 */
export function diff(patch, remarks = []) {
  const lines = patch.replace(/\n$/, "").split("\n");
  const unplaced = new Set(remarks);
  let [before, after, left] = [0, 0, 0];
  const drawn = lines.slice(0, MOST_LINES).flatMap((text) => {
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(text);
    if (hunk) [before, after, left] = [Number(hunk[1]), Number(hunk[3]), Number(hunk[2] ?? 1) + Number(hunk[4] ?? 1)];
    if (hunk || left <= 0 || text.startsWith("\\")) return [numbered("div.aside", 0, 0, text)];
    left -= /^[-+]/.test(text) ? 1 : 2;
    if (text.startsWith("-")) return [numbered("del", before++, 0, text)];
    const here = remarks.filter((each) => each.line === after && unplaced.delete(each)).map(remark);
    return [
      text.startsWith("+") ? numbered("ins", 0, after++, text) : numbered("div", before++, after++, text),
      ...here,
    ];
  });
  const rest = lines.length - MOST_LINES;
  const cut = rest > 0 && numbered("div.aside", 0, 0, `${rest} more lines. Download the file to see them.`);
  return h("div.diff", {}, drawn, cut, [...unplaced].map(remark));
}

/** @param {Remark} remark */
export function remark({ author, line, text }) {
  return h("p.remark", {}, h("strong", {}, author), ` on line ${line}: ${text}`);
}

/** @param {string} name @param {number} before @param {number} after @param {string} text */
function numbered(name, before, after, text) {
  const shown = visible(text).replaceAll("\r", "‹CR›");
  return h(name, { "data-before": before || "", "data-after": after || "" }, h("span", {}, shown));
}
