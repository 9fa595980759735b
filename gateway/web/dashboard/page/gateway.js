/** Calling the gateway. A sign-in is a cookie that scripts cannot read, and a key that other origins cannot. */

export const CONVERSATION = "dashboard";
export const HERE = `conversations/${CONVERSATION}`;
export const KEY = `patchbay key ${location.pathname}`;
const AWAY = "Patchbay cannot be reached. Check that it is running, and try again.";
const TOO_LARGE = "That is too large for the proxy in front of Patchbay. Send less, or raise the proxy's limit.";

export class Refusal extends Error {
  /** @param {string} markdown @param {number} status is 0 where there was no answer */
  constructor(markdown, status) {
    super(markdown);
    this.status = status;
  }
}

/** @param {unknown} error */
export function wordsOf(error) {
  return error instanceof Refusal ? error.message : AWAY;
}

export function hasKey() {
  return localStorage.getItem(KEY) !== null;
}

/**
 * @param {string} path
 * @param {{ body?: object, headers?: Record<string, string>, signal?: AbortSignal }} options with a body, it is a POST
 */
export async function request(path, { body, headers, signal = AbortSignal.timeout(120_000) } = {}) {
  const key = localStorage.getItem(KEY) ?? "";
  const response = await fetch(path, {
    signal,
    headers: { "X-Patchbay-Key": key, ...headers },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  }).catch(() => Promise.reject(new Refusal(AWAY, 0)));
  if (response.ok) return response;
  if (response.status === 401 && key === localStorage.getItem(KEY)) forget();
  const problem = /** @type {Promise<Schemas["Problem"]>} */ (response.json());
  // A reply that is not ours is a proxy's.
  const otherwise = () => (response.status === 413 ? TOO_LARGE : AWAY);
  throw new Refusal(await problem.then(({ error }) => error, otherwise), response.status);
}

/**
 * @param {string} path under `/api/v1`
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<unknown>}
 */
export async function call(path, body, signal) {
  return (await request(`api/v1/${path}`, { body, signal })).json();
}

/** @param {string} code */
export async function signIn(code) {
  const signedIn = /** @type {Promise<{ key: string }>} */ ((await request("sign-in", { body: { code } })).json());
  localStorage.setItem(KEY, (await signedIn).key);
}

export async function signOut() {
  await request("sign-out", { body: {} });
  forget();
}

/** Loading the page again drops all that it held. */
function forget() {
  localStorage.removeItem(KEY);
  location.reload();
}
