// The frame around the views, and the addresses that choose one.
import { connection, get, renewSession, restoreToken, session, signIn, signOut } from "./api.js";
import { cameraView } from "./camera.js";
import { fill, h, heading, icon, notice, refill } from "./dom.js";
import { editorView } from "./editor.js";
import { eventView } from "./event.js";
import { eventsView } from "./events.js";
import { ModeSwitch } from "./mode.js";
import { listCameras } from "./names.js";
import { repeat } from "./polling.js";
import { signInView } from "./signin.js";
import { wallView } from "./wall.js";
import { sentence } from "./words.js";

/** @type {[RegExp, (visit: import("./types.js").Visit) => HTMLElement[]][]} */
const VIEWS = [
  [/^\/?$/, wallView],
  [/^\/cameras\/([\w-]+)$/, cameraView],
  [/^\/cameras\/([\w-]+)\/edit$/, editorView],
  [/^\/events$/, eventsView],
  [/^\/events\/(\d+)$/, eventView],
];

const main = h("main", { tabindex: -1 });
const problems = h("div", { class: "stack" });
const outage = notice("bad", "The daemon does not answer. The page carries on when it is back.");
const modeTrouble = h("div");
const modeSwitch = new ModeSwitch(modeTrouble);
const alerts = h("div", { class: "alerts stack", role: "status" }, outage, modeTrouble, problems);
const bar = h("header", { class: "bar" });
let visit = new AbortController();
let signedIn = new AbortController();

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = chosen === system ? "" : chosen;
  localStorage.setItem("vigil.theme", dataset.theme);
}

/** @param {string} path */
function showBar(path) {
  /** @type {(href: string, label: string, symbol: "camera" | "clock", here: boolean) => Node} */
  const link = (href, label, symbol, here) =>
    h("a", { href, "aria-current": here && "page" }, icon(symbol), label);
  /** @type {(label: string, symbol: "theme" | "leave", click: () => void) => Node} */
  const tool = (label, symbol, click) =>
    h("button", { class: "tool", title: label, "aria-label": label, click }, icon(symbol));
  const inEvents = path.startsWith("/events");
  modeSwitch.element.disabled = !session.admin;
  const logo = h("img", { src: "static/icon.svg", alt: "" });
  fill(
    bar,
    h("a", { class: "brand", href: "#/", "aria-label": "vigil" }, logo, h("span", {}, "vigil")),
    h(
      "nav",
      {},
      link("#/", "Cameras", "camera", !inEvents),
      link("#/events", "Events", "clock", inEvents),
    ),
    !session.admin && h("span", { class: "role" }, "View only"),
    modeSwitch.element,
    tool("Switch between light and dark", "theme", switchTheme),
    tool("Sign out", "leave", () => showSignIn("")),
  );
}

function showView() {
  visit.abort();
  visit = new AbortController();
  const [path = "", query] = location.hash.slice(1).split("?");
  const [pattern, view] = VIEWS.find(([candidate]) => candidate.test(path)) ?? [];
  const subject = pattern?.exec(path)?.[1] ?? "";
  const content = view?.({ subject, query: new URLSearchParams(query), signal: visit.signal });
  showBar(path);
  fill(main, ...(content ?? [heading([["Cameras", "#/"]], "No such page")]));
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** @param {string} reason */
function showSignIn(reason) {
  visit.abort();
  signedIn.abort();
  signOut();
  fill(document.body, signInView(reason, enter));
  document.querySelector("input")?.focus();
}

function enter() {
  signedIn.abort();
  signedIn = new AbortController();
  const { signal } = signedIn;
  outage.hidden = true;
  fill(document.body, alerts, main);
  connection.addEventListener("reachable", () => (outage.hidden = true), { signal });
  connection.addEventListener("unreachable", () => (outage.hidden = false), { signal });
  connection.addEventListener("rejected", () => showSignIn("The token is no longer valid."), {
    signal,
  });
  repeat(signal, 120_000, async () => {
    await renewSession();
    await listCameras(signal);
    if (signal.aborted || bar.isConnected) return;
    document.body.prepend(bar);
    showView();
  });
  repeat(signal, 3000, async () => {
    const askedAt = performance.now();
    /** @type {{ problems: string[], mode: string }} */
    const status = await get("status", signal);
    modeSwitch.show(status.mode, askedAt);
    refill(problems, ...status.problems.map((text) => notice("warn", sentence(text))));
  });
}

async function followAddress() {
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (token === null) {
    if (bar.isConnected) showView();
    else if (session.token) enter();
    else showSignIn("");
    return;
  }
  history.replaceState(null, "", "#/");
  await signIn(token, false).then(enter, (error) => showSignIn(sentence(error)));
}

document.documentElement.dataset.theme = localStorage.getItem("vigil.theme") ?? "";
restoreToken();
addEventListener("hashchange", followAddress);
followAddress();
