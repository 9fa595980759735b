/**
 * Buttons that answer a request take no click just after they have appeared or moved: it was aimed at what was there
 * before. Their holder has `data-answers`, which tells it from others. The editor's panel bundles this file too.
 */

const HOLD = 1000;
/** @type {Map<string | undefined, ReturnType<typeof setTimeout>>} */
const held = new Map();

/** @param {() => void} change anything that draws or scrolls */
export function steadily(change) {
  const before = new Set(holders().map(placeOf));
  change();
  for (const holder of holders()) if (!before.has(placeOf(holder))) hold(holder.dataset.answers);
  mark();
}

function holders() {
  return [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-answers]"))];
}

/** @param {HTMLElement} holder */
function placeOf(holder) {
  return `${holder.dataset.answers ?? ""} ${Math.round(holder.getBoundingClientRect().top)}`;
}

/** @param {string | undefined} answers */
function hold(answers) {
  const release = () => {
    held.delete(answers);
    mark();
  };
  clearTimeout(held.get(answers));
  held.set(answers, setTimeout(release, HOLD));
}

function mark() {
  for (const holder of holders()) {
    for (const button of holder.children) button.ariaDisabled = held.has(holder.dataset.answers) ? "true" : null;
  }
}

/** @param {MouseEvent} click one with no `detail` is a key's, and the focus never moves to another request's button */
function refuseIfHeld(click) {
  const holder = holders().find((each) => click.composedPath().includes(each));
  if (!holder || !click.detail || !held.has(holder.dataset.answers)) return;
  click.stopPropagation();
  hold(holder.dataset.answers); // so that clicking on and on never gets through
}

document.addEventListener("click", refuseIfHeld, { capture: true });
