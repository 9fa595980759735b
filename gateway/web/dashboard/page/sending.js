/** Sending a message through the inbox, and learning how it was taken. */
import { call, HERE } from "./gateway.js";

/** After this long with no word of a message, it is taken to be under way. */
const PATIENCE = 10_000;
const MOST_KEPT = 200;

/** The ids of messages that may not have arrived. Sent again under its id, one is acted on once. */
const unsure = /** @type {Map<string, string>} */ (new Map());
const sending = /** @type {Map<string, Promise<string>>} */ (new Map());
/** The latest response to each cause. It can come before the gateway has said which cause is ours. */
const responses = /** @type {Map<string, Card>} */ (new Map());
const ours = /** @type {Set<string>} */ (new Set());
const arrivals = new EventTarget();

/**
 * Gives the `cause` of its responses.
 * @param {string} text
 * @param {Partial<Schemas["NewMessage"]>} fields
 */
export function send(text, fields) {
  const key = JSON.stringify([text, fields.files?.map(({ name, content }) => [name, content.length])]);
  const sent = sending.get(key) ?? post(key, { ...fields, text }).finally(() => sending.delete(key));
  sending.set(key, sent);
  return sent;
}

/** @param {string} key @param {Partial<Schemas["NewMessage"]>} message */
async function post(key, message) {
  const id = unsure.get(key) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unsure.set(key, id);
  const { cause } = /** @type {Schemas["Accepted"]} */ (await call(`${HERE}/messages`, { ...message, id }));
  unsure.delete(key);
  ours.add(cause);
  return cause;
}

/** Whether this tab sent that message. @param {string} cause */
export function isOurs(cause) {
  return ours.has(cause);
}

/** @param {string} cause @param {Card} card */
export function noteResponse(cause, card) {
  responses.set(cause, { ...card, files: [] });
  for (const old of [...responses.keys()].slice(0, -MOST_KEPT)) responses.delete(old);
  arrivals.dispatchEvent(new Event(cause));
}

/**
 * Why the gateway turned a message down, or nothing once it has taken it. It stores a message first, and only then looks.
 * @param {string} cause
 */
export async function refusalOf(cause) {
  if (!responses.has(cause)) {
    await new Promise((resolve) => {
      arrivals.addEventListener(cause, resolve, { once: true });
      setTimeout(resolve, PATIENCE);
    });
  }
  const card = responses.get(cause);
  return card?.kind === "error" ? card.text : "";
}

/** @param {string} cause */
export function hasFailed(cause) {
  return responses.get(cause)?.kind === "error";
}
