// Every request. Addresses are relative, so the page also works under a proxy's path.

export class ApiError extends Error {
  /**
   * @param {number} status 0 when the daemon did not answer
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** With no answer to any request for this long, the daemon counts as unreachable. */
const SILENCE_MS = 3000;
/** After this much silence a read gives back its connection, of which a browser has only six. */
const HANG_UP_MS = 5000;
/** For one request while others are answered. The daemon itself gives up after 8 s. */
const PATIENCE_MS = 15_000;

/** For this long after an outage, the browser may still hand out connections that died in it. */
const WARY_MS = 30_000;

const ROLES = ["viewer", "operator", "admin"];

/** Behind a proxy that does the signing in, `token` stays empty. */
export const session = { token: "", mediaToken: "", role: "viewer", name: "", limited: false };

/** @param {"operator" | "admin"} role the least that may do it */
export function may(role) {
  return ROLES.indexOf(session.role) >= ROLES.indexOf(role);
}

/** Announces "reachable" and "unreachable" when that changes, and "rejected". */
export const connection = new EventTarget();
let reachable = true;
let heardAt = 0;
let lostAt = -Infinity;

/** @param {boolean} now */
function setReachable(now) {
  if (!reachable) lostAt = performance.now();
  if (now) heardAt = performance.now();
  if (now === reachable) return;
  reachable = now;
  connection.dispatchEvent(new Event(now ? "reachable" : "unreachable"));
}

/**
 * fetch(), read to the end within the time limits; null without an answer. A hung daemon and a
 * dropped link raise no error, so only silence shows them.
 * @param {string} address
 * @param {RequestInit} options
 * @param {number} [patience] milliseconds
 */
async function fetchWhole(address, options, patience) {
  const askedAt = performance.now();
  let listeningSince = askedAt;
  let isWaitingRead = !options.method && !patience;
  const hangUp = new AbortController();
  const watchdog = setInterval(() => {
    const now = performance.now();
    // A hidden tab asks for nothing else, so its silence means nothing.
    if (document.hidden) listeningSince = now;
    const silence = now - Math.max(heardAt, listeningSince);
    if (silence > SILENCE_MS) setReachable(false);
    const isLeftBehind = now - lostAt < WARY_MS && reachable && now - askedAt > SILENCE_MS;
    if (isWaitingRead && (silence > HANG_UP_MS || isLeftBehind)) hangUp.abort();
    if (now - askedAt > (patience ?? PATIENCE_MS)) hangUp.abort();
  }, 250);
  try {
    const signal = AbortSignal.any([hangUp.signal, ...(options.signal ? [options.signal] : [])]);
    const response = await fetch(address, { ...options, signal, cache: "no-store" });
    isWaitingRead = false;
    if (response.ok) setReachable(true);
    const body = await response.blob();
    return new Response(body.size ? body : null, response);
  } catch {
    return null;
  } finally {
    clearInterval(watchdog);
  }
}

/**
 * @typedef {object} Options
 * @property {AbortSignal} [signal]
 * @property {"PUT" | "POST" | "DELETE"} [method]
 * @property {unknown} [body]
 * @property {Record<string, string>} [headers]
 * @property {RequestPriority} [priority]
 * @property {number} [patience] milliseconds
 * @property {string} [token] to try in place of the session's
 */

/**
 * @param {string} path under /api/v1/
 * @param {Options} options
 */
export async function request(path, { body, headers, patience, token, ...options }) {
  const sent = token ?? session.token;
  const response = await fetchWhole(
    `api/v1/${path}`,
    {
      ...options,
      headers: {
        ...(sent && { Authorization: `Bearer ${sent}` }),
        // Another site cannot send this, and with it a 401 opens no login box of the browser's.
        "X-Requested-With": "vigil",
        ...headers,
      },
      body: body === undefined ? null : JSON.stringify(body),
    },
    patience,
  );
  options.signal?.throwIfAborted();
  if (response?.ok) return response;
  // An error in another form comes from a proxy that cannot reach the daemon either.
  const message = (await response?.json().catch(() => null))?.error?.message;
  if (!response || !message) {
    if (performance.now() - heardAt > 1000) setReachable(false);
    const doubt = options.method ? ", so this may not have been done" : "";
    throw new ApiError(0, `The daemon does not answer${doubt}.`);
  }
  setReachable(true);
  if (response.status === 401 && token === undefined && sent === session.token)
    connection.dispatchEvent(new Event("rejected"));
  throw new ApiError(response.status, message);
}

/**
 * @param {unknown} error
 * @param {number} status
 */
export function hasStatus(error, status) {
  return error instanceof ApiError && error.status === status;
}

/**
 * @template T
 * @param {string} path
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
export async function get(path, signal) {
  return (await request(path, { signal })).json();
}

/**
 * Times from an address, such as `-2h`, as the daemon reads them.
 * @param {Record<string, string>} filters a camera, `since` and perhaps `until`
 * @param {AbortSignal} signal
 * @returns {Promise<{since: number, until: number}>} in Unix seconds
 */
export function getPeriod(filters, signal) {
  return get(`events/summary?${new URLSearchParams(filters)}&buckets=1`, signal);
}

/**
 * Also for pictures that never change: a stalled `<img>` would hold its connection for good.
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function getPicture(path, signal) {
  return createImageBitmap(await (await request(path, { signal, priority: "low" })).blob());
}

/**
 * A picture with the tracks of the same frame; asked for apart, boxes would trail their objects.
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function getFrame(path, signal) {
  const form = await (await request(path, { signal })).formData();
  /** @type {import("./types.js").Tracks} */
  const tracks = JSON.parse(String(form.get("tracks")));
  return { bitmap: await createImageBitmap(/** @type {Blob} */ (form.get("picture"))), tracks };
}

/**
 * An address for `<video>` and links, which cannot send a header.
 * @param {string} path
 */
export function mediaAddress(path) {
  return `api/v1/${path}?token=${session.mediaToken}`;
}
