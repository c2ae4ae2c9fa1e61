// Every camera as a tile. Only the tiles in view ask for pictures.
import { getPicture } from "./api.js";
import { arrange, h, heading, icon, keepInAddress, refill } from "./dom.js";
import { listCameras } from "./names.js";
import { repeat } from "./polling.js";
import { paint } from "./stage.js";
import { classList, plural, stateBadge, stateName, troubles, urgency } from "./words.js";
/** @import { Camera, Visit } from "./types.js" */

class Tile {
  /** @param {Camera} camera */
  constructor(camera) {
    this.camera = camera;
    this.canvas = h("canvas", { width: 0, height: 0 });
    this.cover = h("div", { class: "cover" });
    this.caption = h("div", { class: "caption" });
    const picture = h("div", { class: "picture" }, this.canvas, this.cover);
    const link = { class: "tile", href: `#/cameras/${camera.name}`, "data-camera": camera.name };
    this.element = h("a", link, picture, this.caption);
    this.watching = new AbortController();
    this.shown = "";
  }

  /** @param {Camera} camera */
  update(camera) {
    this.camera = camera;
    const { state, error, tamper, motion, object_count: objects } = camera;
    const named = classList((camera.classes ?? []).filter((name) => name !== "unknown"));
    const shown = JSON.stringify([
      state,
      error,
      tamper,
      motion,
      objects,
      named,
      camera.display_name,
    ]);
    if (shown === this.shown) return;
    this.shown = shown;
    const online = state === "online";
    this.element.classList.toggle("active", online && motion);
    this.element.classList.toggle("dark", !online);
    if (online) {
      const activity = objects ? named || plural(objects, "object") : "Motion";
      refill(this.cover, (motion || objects > 0) && h("span", { class: "activity" }, activity));
    } else {
      this.canvas.width = 0;
      const symbol = icon(urgency(camera) ? "camera" : "warning");
      refill(this.cover, symbol, h("p", {}, troubles(camera)[0] ?? stateName(camera)));
    }
    refill(this.caption, h("strong", {}, camera.display_name), stateBadge(camera));
  }

  /**
   * @param {boolean} inView
   * @param {AbortSignal} visit
   */
  watch(inView, visit) {
    this.watching.abort();
    if (!inView) {
      this.canvas.width = 0;
      return;
    }
    this.watching = new AbortController();
    const signal = AbortSignal.any([visit, this.watching.signal]);
    repeat(signal, 1000, async () => {
      if (this.camera.state !== "online") return;
      // Two widths only, so that everybody's wall shares the daemon's encoded pictures.
      const width = this.element.clientWidth * devicePixelRatio > 400 ? 640 : 384;
      const path = `cameras/${this.camera.name}/snapshot.jpg?width=${width}`;
      paint(this.canvas, await getPicture(path, signal));
    });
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
  /** @type {Camera[]} */
  let cameras = [];
  const grid = h("div", { class: "wall" });
  const note = h("div");
  const totals = h("span", { class: "muted grow" });
  const filter = h("input", {
    type: "search",
    name: "name",
    placeholder: "Filter by name",
    "aria-label": "Filter by name",
    value: query.get("name") ?? "",
    input() {
      keepInAddress(new URLSearchParams({ name: filter.value }));
      show();
    },
  });
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries)
      tiles.get(target.getAttribute("data-camera") ?? "")?.watch(isIntersecting, signal);
  });
  signal.addEventListener("abort", () => observer.disconnect());

  /** @param {Camera} camera */
  function tileOf(camera) {
    const tile = tiles.get(camera.name) ?? new Tile(camera);
    tiles.set(camera.name, tile);
    observer.observe(tile.element);
    tile.update(camera);
    return tile.element;
  }

  function show() {
    const wanted = filter.value.trim().toLowerCase();
    const matching = cameras.filter(({ name, display_name }) =>
      [name, display_name].some((text) => text.toLowerCase().includes(wanted)),
    );
    grid.classList.toggle("many", cameras.length > 12);
    arrange(grid, matching.map(tileOf));
    totals.textContent = summary(cameras);
    filter.hidden = !cameras.length;
    if (!cameras.length) refill(note, firstCameraHelp());
    else
      refill(
        note,
        !matching.length && h("p", { class: "empty" }, `No camera's name contains “${wanted}”.`),
      );
  }

  const collator = new Intl.Collator([], { numeric: true });
  repeat(signal, 1500, async () => {
    cameras = await listCameras(signal);
    cameras.sort(
      (a, b) => urgency(a) - urgency(b) || collator.compare(a.display_name, b.display_name),
    );
    show();
  });
  return [heading([], "Cameras", totals, filter), grid, note];
}
