// Signing in and out, and where the token is kept.
import { ApiError, request, session } from "./api.js";

const TOKEN = "vigil.token";
/**
 * Every signed-in tab has a copy of this stamp, which all tabs share. Signing out removes it, so
 * also a tab that was asleep at that time finds that its token no longer counts.
 */
const STAMP = "vigil.signed-in";
/** Passes for downloads hold only together with this cookie, which signing in or out replaces. */
const DOWNLOAD_KEY = "vigil-download-key";

function renewDownloadKey() {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  document.cookie = `${DOWNLOAD_KEY}=${key}; SameSite=Strict`;
}

export function keepDownloadKey() {
  if (!document.cookie.includes(`${DOWNLOAD_KEY}=`)) renewDownloadKey();
}

function stamp() {
  const shared = localStorage.getItem(STAMP) ?? String(Date.now());
  localStorage.setItem(STAMP, shared);
  sessionStorage.setItem(STAMP, shared);
}

export function isSignedOutElsewhere() {
  const own = sessionStorage.getItem(STAMP);
  return own !== null && own !== localStorage.getItem(STAMP);
}

/** @param {string} [token] to take on if the daemon accepts it */
export async function renewSession(token) {
  const reply = await (await request("session", { token })).json();
  session.token = token ?? session.token;
  session.mediaToken = reply.media_token;
  session.role = reply.role;
  session.name = reply.name;
  session.limited = Boolean(reply.cameras);
}

export function restoreToken() {
  if (isSignedOutElsewhere()) forgetToken();
  session.token = sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN) ?? "";
  if (session.token) stamp();
}

/**
 * A token that is refused changes nothing.
 * @param {string} token
 * @param {boolean} remember after the tab is closed
 */
export async function signIn(token, remember) {
  if (!/^[!-~]+$/.test(token))
    throw new ApiError(401, "A token is one word of letters and digits.");
  await renewSession(token);
  sessionStorage.removeItem(TOKEN);
  (remember ? localStorage : sessionStorage).setItem(TOKEN, token);
  renewDownloadKey();
  stamp();
}

/** Drops this tab's token. Another one that is remembered stays. */
export function forgetToken() {
  if (localStorage.getItem(TOKEN) === session.token) localStorage.removeItem(TOKEN);
  sessionStorage.removeItem(TOKEN);
  sessionStorage.removeItem(STAMP);
  Object.assign(session, { token: "", mediaToken: "", role: "viewer" });
}

/** In every tab. */
export function signOut() {
  forgetToken();
  localStorage.removeItem(TOKEN);
  localStorage.removeItem(STAMP);
  renewDownloadKey();
}
