// Every camera as a tile. Only the tiles in view ask for pictures.
import { getPicture } from "./api.js";
import { arrange, h, heading, icon, keepInAddress, refill } from "./dom.js";
import { knownTags, listCameras } from "./names.js";
import { Latest, keepLive, repeat } from "./polling.js";
import { paint } from "./stage.js";
import { classList, plural, stateBadge, stateName, troubles, urgency } from "./words.js";
/** @import { Camera, Visit } from "./types.js" */

class Tile {
  /**
   * @param {Camera} camera
   * @param {AbortSignal} signal
   */
  constructor(camera, signal) {
    this.camera = camera;
    this.canvas = h("canvas", { width: 0, height: 0 });
    this.cover = h("div", { class: "cover" });
    this.caption = h("div", { class: "caption" });
    const picture = h("div", { class: "picture" }, this.canvas, this.cover);
    const link = { class: "tile", href: `#/cameras/${camera.name}`, "data-camera": camera.name };
    this.element = h("a", link, picture, this.caption);
    this.watching = new Latest(signal);
    /** Why an online camera's picture is not current. */
    this.pictureTrouble = "";
    this.shown = "";
  }

  /** @param {Camera} camera */
  update(camera) {
    this.camera = camera;
    const { display_name: name, state, motion, object_count: objects } = camera;
    const named = classList((camera.classes ?? []).filter((each) => each !== "unknown"));
    const activity = objects ? named || plural(objects, "object") : motion && "Motion";
    const missing = state === "online" ? this.pictureTrouble : stateName(camera);
    const reasons = troubles(camera);
    const shown = JSON.stringify([name, motion, activity, missing, reasons, urgency(camera)]);
    if (shown === this.shown) return;
    this.shown = shown;
    this.element.classList.toggle("active", !missing && motion);
    this.element.classList.toggle("dark", Boolean(missing));
    if (missing) {
      this.canvas.width = 0;
      refill(this.cover, icon(urgency(camera) ? "camera" : "warning"), h("p", {}, missing));
    } else {
      refill(this.cover, activity && h("span", { class: "activity current" }, activity));
    }
    refill(
      this.caption,
      h("strong", {}, name),
      stateBadge(camera),
      ...reasons.map((text) => h("p", { class: "muted" }, text)),
    );
  }

  /** @param {string} trouble */
  pictured(trouble) {
    this.pictureTrouble = trouble;
    this.update(this.camera);
  }

  /** @param {boolean} inView */
  watch(inView) {
    const signal = this.watching.start();
    if (!inView) {
      this.watching.stop();
      this.canvas.width = 0;
      return;
    }
    const show = async () => {
      if (this.camera.state !== "online") return;
      // Two widths only, so that everybody's wall shares the daemon's encoded pictures.
      const width = this.element.clientWidth * devicePixelRatio > 400 ? 640 : 384;
      const path = `cameras/${this.camera.name}/snapshot.jpg?width=${width}`;
      paint(this.canvas, await getPicture(path, signal));
      this.pictured("");
    };
    keepLive(signal, 1000, show, () => this.pictured("No current picture"));
  }
}

function firstCameraHelp() {
  return h(
    "section",
    { class: "card empty" },
    icon("camera"),
    h("h2", {}, "No cameras yet"),
    h("p", {}, "On the machine that runs vigil, list your cameras, and add one by its address:"),
    h("pre", {}, "vigil discover\nsudo vigil add ADDRESS --name gate"),
    h(
      "p",
      {},
      "This asks for the password and writes ",
      h("code", {}, "cameras.d/gate.conf"),
      ", and the camera appears here by itself. The address may also be a stream's URL. If your ",
      h("code", {}, "vigil.conf"),
      " is not in ",
      h("code", {}, "/etc/vigil"),
      ", name it with ",
      h("code", {}, "--config"),
      ".",
    ),
  );
}

/** @param {Camera[]} cameras */
function summary(cameras) {
  const online = cameras.filter(({ state }) => state === "online").length;
  const ailing = cameras.filter((camera) => urgency(camera) < 2).length;
  const attention = ailing ? ` · ${ailing} ${ailing === 1 ? "needs" : "need"} attention` : "";
  return cameras.length ? `${online} of ${cameras.length} online${attention}` : "";
}

/** @param {Visit} visit */
export function wallView({ query, signal }) {
  /** @type {Map<string, Tile>} */
  const tiles = new Map();
  /** @type {Camera[] | null} null until the daemon has said */
  let cameras = null;
  const grid = h("div", { class: "wall" });
  const note = h("div");
  const totals = h("span", { class: "muted grow current" });
  const offers = h("datalist", { id: "tags" });
  const filter = h("input", {
    type: "search",
    name: "name",
    list: "tags",
    autocomplete: "off",
    placeholder: "Name or tag:NAME",
    "aria-label": "Filter by name or tag",
    value: query.get("name") ?? "",
    input() {
      keepInAddress({ name: filter.value });
      show();
    },
  });
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries)
      tiles.get(target.getAttribute("data-camera") ?? "")?.watch(isIntersecting);
  });
  signal.addEventListener("abort", () => observer.disconnect());

  /** @param {Camera} camera */
  function tileOf(camera) {
    const tile = tiles.get(camera.name) ?? new Tile(camera, signal);
    tiles.set(camera.name, tile);
    observer.observe(tile.element);
    tile.update(camera);
    return tile.element;
  }

  function show() {
    if (!cameras) return;
    const wanted = filter.value.trim().toLowerCase();
    const tag = wanted.match(/^tag:\s*(.*)/)?.[1];
    const matching = cameras.filter(({ name, display_name, tags }) =>
      tag === undefined
        ? [name, display_name].some((text) => text.toLowerCase().includes(wanted))
        : tags.some((each) => !tag || each.toLowerCase() === tag),
    );
    const none = tag === undefined ? `'s name contains “${wanted}”` : ` has the tag “${tag}”`;
    grid.classList.toggle("many", cameras.length > 12);
    arrange(grid, matching.map(tileOf));
    totals.textContent = summary(cameras);
    refill(offers, ...knownTags().map((value) => h("option", { value })));
    filter.hidden = !cameras.length;
    if (!cameras.length) refill(note, firstCameraHelp());
    else refill(note, !matching.length && h("p", { class: "empty" }, `No camera${none}.`));
  }

  const collator = new Intl.Collator([], { numeric: true });
  repeat(signal, 1500, async () => {
    cameras = (await listCameras(signal)).sort(
      (a, b) => urgency(a) - urgency(b) || collator.compare(a.display_name, b.display_name),
    );
    show();
  });
  return [heading([], "Cameras", totals, filter, offers), grid, note];
}
