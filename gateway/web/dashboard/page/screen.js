/** The whole page is drawn from what is known, whenever any of that changes. */
import { h, update } from "./dom.js";
import { parseMissing } from "./markdown.js";
import { steadily } from "./steady.js";

/** @type {Map<string, boolean>} */
const unfolded = new Map();
let draw = () => h("div");
let [isDrawing, isStale] = [false, false];
/** @type {(() => void)[]} */
let waiting = [];

/** @param {() => HTMLElement} drawing */
export function show(drawing) {
  draw = drawing;
  redraw();
}

/** @param {() => void} [then] runs once the change is on the page */
export function redraw(then) {
  if (then) waiting.push(then);
  isStale = true;
  if (isDrawing) return;
  isDrawing = true;
  setTimeout(() => void catchUp().finally(() => (isDrawing = false)));
}

async function catchUp() {
  while (isStale) {
    isStale = false;
    const due = waiting;
    waiting = [];
    let wanted = draw();
    while (await parseMissing()) wanted = draw();
    steadily(() => {
      update(/** @type {HTMLElement} */ (document.getElementById("app")), wanted);
      for (const then of due) then();
    });
  }
}

/**
 * Whether something is unfolded, and the attributes of the button that changes that.
 * @param {string} key
 * @returns {[boolean, Attributes]}
 */
export function folding(key, atFirst = false) {
  if (atFirst && !unfolded.has(key)) unfolded.set(key, true);
  const isOpen = unfolded.get(key) ?? false;
  const onclick = () => {
    unfolded.set(key, !isOpen);
    redraw();
  };
  return [isOpen, { type: "button", "aria-expanded": isOpen, onclick }];
}
