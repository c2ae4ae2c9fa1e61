// The arming mode, which decides who is told of events.
import { request } from "./api.js";
import { notice, refill, select } from "./dom.js";
import { sentence, spoken } from "./words.js";

const MODES = ["disarmed", "home", "away", "night"];

export class ModeSwitch {
  /** @param {HTMLElement} trouble where a refused change is shown */
  constructor(trouble) {
    this.trouble = trouble;
    this.element = select(
      "mode",
      MODES.map((mode) => [mode, spoken(mode)]),
      "",
    );
    this.element.ariaLabel = this.element.title = "Arming mode";
    this.element.hidden = true;
    this.element.addEventListener("change", () => this.change(this.element.value));
    this.inForce = "";
    /** Answers to questions that were asked before this may be out of date. */
    this.changedAt = 0;
  }

  /**
   * @param {string} mode
   * @param {number} askedAt by performance.now()
   */
  show(mode, askedAt) {
    if (askedAt < this.changedAt) return;
    // Setting the value would also move the highlight of a list that is open.
    if (mode !== this.inForce) this.element.value = this.inForce = mode;
    this.element.classList.toggle("disarmed", mode === "disarmed");
    this.element.hidden = false;
  }

  /** @param {string} mode */
  async change(mode) {
    this.changedAt = Infinity;
    try {
      await request("mode", { method: "PUT", body: { mode } });
      refill(this.trouble);
    } catch (error) {
      refill(this.trouble, notice("bad", `Could not set the mode. ${sentence(error)}`));
      this.element.value = mode = this.inForce;
    }
    this.changedAt = performance.now();
    this.show(mode, this.changedAt);
  }
}
