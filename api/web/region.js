// Choosing a part of a camera's picture to search.
import { getBackdrop } from "./backdrop.js";
import { button, card, field, h } from "./dom.js";
import { displayName } from "./names.js";
import { repeat } from "./polling.js";
import { Stage, fraction, outline, rectangle } from "./stage.js";
/** @import { Filters } from "./filters.js" */
/** @import { Box } from "./types.js" */

/** @param {string | null} text x,y,width,height */
export function regionShapes(text) {
  const box = text?.split(",").map(Number) ?? [];
  const valid = box.length === 4 && box.every((number) => number >= 0);
  return valid ? [rectangle(/** @type {Box} */ (box), "region")] : [];
}

export class RegionSearch {
  /**
   * @param {Filters} filters with one camera chosen
   * @param {AbortSignal} signal
   */
  constructor(filters, signal) {
    this.filters = filters;
    this.camera = filters.camera;
    this.stage = new Stage(`The picture of ${displayName(this.camera)}`);
    this.drawRules = this.stage.layer();
    this.drawRegion = this.stage.layer();
    this.stage.element.classList.add("searching");
    this.stage.element.addEventListener("pointerdown", (down) => this.drag(down));
    this.typed = h("input", { name: "region", placeholder: "x, y, width, height" });
    this.typed.addEventListener("change", () => this.choose(this.typed.value.replaceAll(" ", "")));
    this.clear = button("Clear", () => this.choose(""));
    // A finger on the picture scrolls, until this is pressed.
    this.arm = button("Draw a box", () => this.setArmed(!this.armed), { name: "draw" });
    this.armed = false;
    this.element = card(
      "Search by region",
      this.stage.element,
      h("p", { class: "muted" }, "Drag a box on the picture to find what passed there."),
      h("div", { class: "row end" }, field("Region", this.typed), this.arm, this.clear),
    );
    const load = async () => this.stage.show(await getBackdrop(this.camera, signal));
    repeat(signal, 30_000, load, (error) => this.stage.fail(error));
  }

  /** @param {boolean} armed */
  setArmed(armed) {
    this.armed = this.stage.element.classList.toggle("drawing", armed);
    this.arm.ariaPressed = String(armed);
  }

  /** @param {string} region */
  choose(region) {
    this.setArmed(false);
    this.filters.change({ region });
  }

  show() {
    const region = this.filters.value("region");
    this.drawRegion(regionShapes(region));
    this.typed.value = region;
    this.clear.disabled = !region;
  }

  showRules() {
    this.drawRules(this.filters.rules.flatMap((rule) => outline(rule)));
  }

  /** @param {PointerEvent} down */
  drag(down) {
    if (down.button || (down.pointerType !== "mouse" && !this.armed)) return;
    const [x, y] = this.stage.pointOf(down);
    /** @type {Box} */
    let box = [x, y, 0, 0];
    this.stage.drag(
      down,
      ([toX, toY]) => {
        const [width, height] = [fraction(Math.abs(toX - x)), fraction(Math.abs(toY - y))];
        box = [Math.min(x, toX), Math.min(y, toY), width, height];
        this.drawRegion([rectangle(box, "region")]);
      },
      () => this.choose(box[2] && box[3] ? box.join() : ""),
    );
  }
}
