// The addresses that choose a view, and the way in and out.
import { connection, get, may, session } from "./api.js";
import { auditView } from "./audit.js";
import { Bar } from "./bar.js";
import { cameraView } from "./camera.js";
import { fill, h, heading, notice } from "./dom.js";
import { editorView } from "./editor.js";
import { eventView } from "./event.js";
import { eventsView } from "./events.js";
import { exportView } from "./export.js";
import { listCameras } from "./names.js";
import { arrive, leave } from "./places.js";
import { repeat } from "./polling.js";
import { reviewView } from "./review.js";
import {
  forgetToken,
  isSignedOutElsewhere,
  renewSession,
  restoreToken,
  signIn,
  signOut,
} from "./session.js";
import { signInView } from "./signin.js";
import { suggestionsView } from "./suggestions.js";
import { wallView } from "./wall.js";
import { whyView } from "./why.js";
import { sentence } from "./words.js";

/** @type {[path: RegExp, section: string, (visit: import("./types.js").Visit) => Element[]][]} */
const VIEWS = [
  [/^\/?$/, "#/", wallView],
  [/^\/cameras\/([\w-]+)$/, "#/", cameraView],
  [/^\/cameras\/([\w-]+)\/edit$/, "#/", editorView],
  [/^\/cameras\/([\w-]+)\/why$/, "#/", whyView],
  [/^\/cameras\/([\w-]+)\/suggestions$/, "#/", suggestionsView],
  [/^\/cameras\/([\w-]+)\/export$/, "#/", exportView],
  [/^\/review$/, "#/review", reviewView],
  [/^\/audit$/, "#/audit", auditView],
  [/^\/events$/, "#/events", eventsView],
  [/^\/events\/(\d+)$/, "#/events", eventView],
];

const main = h("main", { tabindex: -1 });
const bar = new Bar(() => {
  signOut();
  showSignIn("");
});
let visit = new AbortController();
let signedIn = new AbortController();
/** Whether the role and the cameras' names are known, without which no view starts. */
let ready = false;

function showView() {
  visit.abort();
  visit = new AbortController();
  const [path = "", query] = location.hash.slice(1).split("?");
  const [pattern, section = "", view] = VIEWS.find(([candidate]) => candidate.test(path)) ?? [];
  const subject = pattern?.exec(path)?.[1] ?? "";
  const content = view?.({ subject, query: new URLSearchParams(query), signal: visit.signal });
  bar.show(section);
  fill(main, ...(content ?? [heading([["Cameras", "#/"]], "No such page")]));
  main.focus({ preventScroll: true });
  arrive(main, !subject, visit.signal);
}

function stop() {
  visit.abort();
  signedIn.abort();
  ready = false;
}

/** @param {string} reason */
function showSignIn(reason) {
  stop();
  forgetToken();
  fill(document.body, signInView(reason, enter));
  document.querySelector("input")?.focus();
}

/**
 * The unreviewed, for somebody who may mark them; otherwise, and without any, the wall.
 * @param {AbortSignal} signal
 */
async function firstAddress(signal) {
  if (!may("operator")) return "#/";
  /** @type {{ incidents: unknown[] } | null} */
  const reply = await get("incidents?verdict=none&limit=1", signal).catch(() => null);
  signal.throwIfAborted();
  return reply?.incidents.length ? "#/review" : "#/";
}

function enter() {
  stop();
  signedIn = new AbortController();
  const { signal } = signedIn;
  fill(bar.controls);
  fill(document.body, bar.element, bar.alerts, fill(main));
  connection.addEventListener("rejected", () => showSignIn("The token is no longer valid."), {
    signal,
  });
  for (const type of ["storage", "pageshow", "focus"])
    addEventListener(type, () => isSignedOutElsewhere() && showSignIn(""), { signal });
  // A daemon that has started again may no longer know the media token.
  connection.addEventListener("reachable", () => renewSession().catch(() => {}), { signal });
  bar.follow(signal);
  repeat(signal, 20_000, async () => {
    await renewSession();
    await listCameras(signal);
    if (ready) return;
    const first = location.hash || (await firstAddress(signal));
    history.replaceState(history.state, "", location.hash || first);
    ready = true;
    showView();
  });
}

/** @param {string} token from a link */
async function followLink(token) {
  history.replaceState(null, "", location.pathname + location.search);
  try {
    await signIn(token, false);
    enter();
  } catch (error) {
    if (!session.token) return showSignIn(sentence(error));
    enter();
    const text = `The link did not sign you in, so you are signed in as before. ${sentence(error)}`;
    fill(bar.trouble, notice("warn", text));
  }
}

function followAddress() {
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (token !== null) followLink(token);
  else if (ready) showView();
  else if (session.token) enter();
  // A proxy may have signed this browser in.
  else renewSession("").then(enter, () => session.token || showSignIn(""));
}

restoreToken();
addEventListener("hashchange", ({ oldURL }) => {
  if (ready) leave(new URL(oldURL).hash, main);
  fill(bar.trouble);
  followAddress();
});
followAddress();
