/** Putting words that never reached the agent back into the Chat page's box. */
import { h } from "./dom.js";
import { address } from "./parts.js";
import { redraw } from "./screen.js";

export const CHAT = "Chat";

/** @param {string} text */
export function resendButton(text) {
  const onclick = () => {
    const fill = () => redraw(() => putBack(text));
    if (box()) fill();
    else {
      window.addEventListener("hashchange", fill, { once: true });
      location.hash = address({ page: CHAT });
    }
  };
  return h("div.buttons", {}, h("button.button", { type: "button", onclick }, "Edit and resend"));
}

/**
 * Gives whether it went into the box, which it does only if that is in sight and empty.
 * @param {string} text
 */
export function offer(text) {
  const shown = box();
  if (shown && !shown.value) shown.value = text;
  return shown?.value === text;
}

/** @param {string} text */
function putBack(text) {
  const shown = box();
  if (shown && !shown.value.includes(text)) shown.value = [text, shown.value].filter(Boolean).join("\n");
  shown?.focus();
}

function box() {
  return document.querySelector(".composer")?.querySelector("textarea");
}
