// The bar at the top, and what it says of the daemon as a whole.
import { connection, get, may, session } from "./api.js";
import { fill, h, icon, notice, refill } from "./dom.js";
import { ModeSwitch } from "./mode.js";
import { repeat } from "./polling.js";
import { sentence, spoken } from "./words.js";
/** @import { IconName } from "./dom.js" */

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = chosen === system ? "" : chosen;
  localStorage.setItem("vigil.theme", dataset.theme);
}

/**
 * @param {string} label
 * @param {IconName} symbol
 * @param {() => void} click
 */
function tool(label, symbol, click) {
  return h("button", { class: "tool", title: label, "aria-label": label, click }, icon(symbol));
}

export class Bar {
  /** @param {() => void} signOut */
  constructor(signOut) {
    this.signOut = signOut;
    this.controls = h("div", { class: "bar" });
    const outage = notice("bad", "The daemon does not answer. Nothing here is current.");
    const stale = h("div", { class: "outage", role: "alert" }, outage);
    this.element = h("header", {}, this.controls, stale);
    this.problems = h("div", { class: "stack" });
    /** For what went wrong in the bar or on the way in. */
    this.trouble = h("div");
    this.alerts = h("div", { class: "alerts stack", role: "status" }, this.trouble, this.problems);
    this.mode = new ModeSwitch(this.trouble);
    connection.addEventListener("unreachable", () => document.body.classList.add("stale"));
    connection.addEventListener("reachable", () => document.body.classList.remove("stale"));
  }

  /**
   * Also the page's heartbeat: this request's silence is what shows a hung daemon.
   * @param {AbortSignal} signal
   */
  follow(signal) {
    fill(this.trouble);
    repeat(signal, 1000, async () => {
      const askedAt = performance.now();
      /** @type {{ problems: string[], mode: string }} */
      const status = await get("status", signal);
      this.mode.show(status.mode, askedAt);
      refill(this.problems, ...status.problems.map((text) => notice("warn", sentence(text))));
    });
  }

  /** @param {string} section the address of the link to mark */
  show(section) {
    /** @type {(href: string, label: string, symbol: IconName) => Node} */
    const link = (href, label, symbol) =>
      h("a", { href, "aria-current": href === section && "page" }, icon(symbol), label);
    this.mode.element.disabled = !may("operator") || session.limited;
    const role = may("operator") ? spoken(session.role) : "View only";
    const who = session.name.endsWith(".token") ? role : `${session.name} · ${role}`;
    const logo = h("img", { src: "static/icon.svg", alt: "" });
    fill(
      this.controls,
      h("a", { class: "brand", href: "#/", "aria-label": "vigil" }, logo, h("span", {}, "vigil")),
      h(
        "nav",
        {},
        link("#/review", "Review", "check"),
        link("#/", "Cameras", "camera"),
        link("#/events", "Events", "clock"),
        may("admin") && link("#/audit", "Audit", "list"),
      ),
      h("span", { class: "role" }, who),
      this.mode.element,
      tool("Switch between light and dark", "theme", switchTheme),
      session.token && tool("Sign out", "leave", this.signOut),
    );
  }
}

document.documentElement.dataset.theme = localStorage.getItem("vigil.theme") ?? "";
