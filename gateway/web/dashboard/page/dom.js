/** Making elements, and bringing the page in line with new ones. No text is ever parsed as HTML. */

const HANDLERS = /** @type {const} */ ([
  "onclick",
  "onsubmit",
  "onkeydown",
  "oninput",
  "onchange",
  "onpaste",
  "onanimationend",
]);

/**
 * @param {string} name a tag and its classes, as in `p.note.quiet`
 * @param {Attributes} attributes `data-key` tells an element from its siblings across drawings
 * @param {Child[]} children
 */
export function h(name, attributes = {}, ...children) {
  const [tag = "", ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [attribute, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [attribute]: value });
    else if (value !== undefined) element.setAttribute(attribute, String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * Changes only what differs, so that focus, selections and typed text stay.
 * @param {HTMLElement} shown
 * @param {HTMLElement} wanted
 */
export function update(shown, wanted) {
  const holders = [];
  for (let at = document.activeElement; at && shown.contains(at); at = at.parentElement) holders.push(at);
  updateChildren(shown, wanted);
  // Never a neighbouring button: the next key press could answer something unread.
  const heir = holders.find((each, index) => each.isConnected && (!index || each.hasAttribute("tabindex")));
  if (heir instanceof HTMLElement && heir !== document.activeElement) heir.focus({ preventScroll: true });
}

/** @param {Node} shown @param {Node} wanted */
function updateChildren(shown, wanted) {
  const [old, next] = [byIdentity(shown), byIdentity(wanted)];
  for (const [identity, node] of old) if (!next.has(identity)) node.remove();
  let place = shown.firstChild;
  for (const [identity, node] of next) {
    const kept = old.get(identity);
    if (kept) updateNode(kept, node);
    if (kept && kept === place) place = kept.nextSibling;
    else shown.insertBefore(kept ?? node, place);
  }
}

/** @param {Node} shown @param {Node} wanted */
function updateNode(shown, wanted) {
  if (shown instanceof HTMLElement && wanted instanceof HTMLElement) {
    for (const name of shown.getAttributeNames()) {
      if (name !== "style" && !wanted.hasAttribute(name)) shown.removeAttribute(name);
    }
    for (const { name, value } of wanted.attributes) {
      if (shown.getAttribute(name) === value) continue;
      // The content security policy allows a style only by this road.
      if (name === "style") shown.style.cssText = value;
      else shown.setAttribute(name, value);
    }
    for (const handler of HANDLERS) Object.assign(shown, { [handler]: wanted[handler] });
    updateChildren(shown, wanted);
  } else if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
}

/** @param {Node} parent */
function byIdentity(parent) {
  const unique = numbering();
  return new Map(
    [...parent.childNodes].map((node) => {
      const key = node instanceof HTMLElement ? (node.dataset.key ?? node.classList[0]) : "";
      return [unique(`${node.nodeName} ${key ?? ""}`), node];
    }),
  );
}

/** Gives a function that tells equal names apart by their order. */
export function numbering() {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return (/** @type {string} */ name) => {
    const number = (seen.get(name) ?? 0) + 1;
    seen.set(name, number);
    return `${name}#${number}`;
  };
}
