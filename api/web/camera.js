// One camera: its live picture with layers, and its health.
import { get, getFrame, getPicture, request, session } from "./api.js";
import {
  button,
  card,
  chips,
  facts,
  h,
  heading,
  icon,
  keepInAddress,
  notice,
  refill,
  svg,
} from "./dom.js";
import { EventList } from "./event_list.js";
import { displayName } from "./names.js";
import { repeat } from "./polling.js";
import { Stage, label, outline, polyline, rectangle } from "./stage.js";
import { sentence, spoken, stateBadge, stateName, troubles, urgency } from "./words.js";
/** @import { Camera, Rule, Rules, Tracks, Visit } from "./types.js" */

/** @type {Record<string, { label: string, file: string, interval: number, about?: string }>} */
const PICTURES = {
  live: { label: "Live", file: "snapshot.jpg", interval: 0 },
  background: {
    label: "Background",
    file: "background.jpg",
    interval: 1000,
    about: "The scene as vigil has learned it, without what moves.",
  },
  flow: {
    label: "Flow",
    file: "flow.png?width=640",
    interval: 250,
    about: "The hue is the direction of movement, and its strength is the speed.",
  },
  heat: {
    label: "Heat map",
    file: "heatmap.png?width=1280",
    interval: 5000,
    about: "Where objects were in the last 24 hours, from blue for seldom to red for often.",
  },
  depth: {
    label: "Depth",
    file: "disparity.png",
    interval: 500,
    about: "Near is bright, and far is dark.",
  },
};

const LAYERS = {
  objects: "Objects and trails",
  rules: "Zones and lines",
  mask: "Mask",
  points: "LK points",
  rejected: "Rejected",
};

/** @type {Record<string, string>} */
const REJECTIONS = {
  light: "Changes of light",
  brief: "Too brief",
  incoherent: "No common motion",
  sway: "Swaying in place",
  shake: "Camera shake",
  small: "Too small",
  damaged: "Damaged video",
};

/**
 * @param {Tracks} tracks
 * @param {Set<string>} layers
 */
function trackShapes({ objects, rejected, points }, layers) {
  /** @type {Element[]} */
  const parts = [];
  for (const { box, reason } of layers.has("rejected") ? rejected : [])
    parts.push(rectangle(box, "rejected"), label([box[0], box[1]], reason, "rejected"));
  if (layers.has("points")) {
    const dots = points.map(({ x, y }) => `M${x} ${y}h0`).join("");
    const tails = points.map(({ x, y, dx, dy }) => `M${x} ${y}l${-dx} ${-dy}`).join("");
    parts.push(
      svg("path", { class: "tails", d: tails }),
      svg("path", { class: "points", d: dots }),
    );
  }
  for (const object of layers.has("objects") ? objects : []) {
    const { id, box, path, label: name, confidence, distance_m: distance } = object;
    const named = confidence && `${name} ${Math.round(100 * confidence)}%`;
    const text = [id, named, distance && `${distance.toFixed(1)} m`].filter(Boolean).join(" · ");
    parts.push(
      polyline(path, "object"),
      rectangle(box, "object"),
      label([box[0], box[1]], text, "object"),
    );
  }
  return parts;
}

/**
 * Disparity uses only the darkest greys; this spreads it over all of them.
 * @param {HTMLCanvasElement} canvas
 */
function brighten(canvas) {
  const context = new OffscreenCanvas(64, 64).getContext("2d", { willReadFrequently: true });
  if (!context) return;
  context.drawImage(canvas, 0, 0, 64, 64);
  const { data } = context.getImageData(0, 0, 64, 64);
  const most = data.reduce((best, value, index) => (index % 4 ? best : Math.max(best, value)), 1);
  canvas.style.filter = `brightness(${255 / most})`;
}

/**
 * Flow is white where nothing moves; this lets the scene show there.
 * @param {HTMLCanvasElement} canvas
 * @param {ImageBitmap} scene closed afterwards
 */
function underlay(canvas, scene) {
  const context = canvas.getContext("2d");
  if (!context) return;
  context.save();
  Object.assign(context, {
    globalCompositeOperation: "multiply",
    globalAlpha: 0.6,
    filter: "grayscale()",
  });
  context.drawImage(scene, 0, 0, canvas.width, canvas.height);
  context.restore();
  scene.close();
}

/** @param {Camera} camera */
function health(camera) {
  const online = camera.state === "online";
  const hardware = camera.decoder === "nvdec" ? "NVDEC" : camera.decoder;
  return facts({
    State: stateName(camera),
    Picture: camera.width > 0 && `${camera.width} × ${camera.height}`,
    Rate: online && `${camera.fps.toFixed(1)} fps`,
    Latency: online && `${(camera.latency.median * 1000).toFixed(1)} ms`,
    Decoding: [camera.codec?.toUpperCase(), hardware].filter(Boolean).join(", "),
    "Not on NVDEC": camera.decoder_note,
    Analysis: camera.backend?.toUpperCase(),
    "Frames analysed": camera.frames_analyzed.toLocaleString(),
    "Frames dropped": camera.frames_dropped.toLocaleString(),
    "Frames damaged": camera.frames_damaged.toLocaleString(),
    Reconnects: camera.reconnects.toLocaleString(),
  });
}

/** @param {Camera} camera */
function rejections(camera) {
  const rows = Object.entries(camera.rejections)
    .filter(([, count]) => count)
    .map(([reason, count]) => [REJECTIONS[reason] ?? spoken(reason), count.toLocaleString()]);
  return rows.length ? facts(Object.fromEntries(rows)) : h("p", { class: "muted" }, "None so far.");
}

class LivePicture {
  /** @param {Visit} visit */
  constructor({ subject, query, signal }) {
    this.path = `cameras/${subject}`;
    this.signal = signal;
    this.picture = Object.keys(PICTURES).find((name) => name === query.get("picture")) ?? "live";
    this.layers = new Set((query.get("layers") ?? "objects,rules").split(","));
    this.stage = new Stage(`The picture of ${subject}`);
    this.drawRules = this.stage.layer();
    this.drawTracks = this.stage.layer();
    this.about = h("p", { class: "muted" }, PICTURES[this.picture]?.about);
    this.showing = new AbortController();
    /** @type {Camera | null} */
    this.camera = null;
    /** @type {Rule[]} */
    this.rules = [];
    this.element = h("div", { class: "stack" }, this.stage.element, this.controls(), this.about);
  }

  controls() {
    /** @type {[string, string][]} */
    const pictures = Object.entries(PICTURES).map(([name, picture]) => [name, picture.label]);
    const layers = Object.entries(LAYERS).map(([name, text]) => {
      const change = () => {
        if (!this.layers.delete(name)) this.layers.add(name);
        this.changed();
      };
      const box = h("input", { type: "checkbox", name, checked: this.layers.has(name), change });
      return h("label", { class: "chip" }, box, text);
    });
    const picture = chips("picture", pictures, this.picture, (name) => {
      this.picture = name;
      this.changed();
    });
    return h("div", { class: "controls" }, picture, h("div", { class: "toggles" }, ...layers));
  }

  changed() {
    const layers = Object.keys(LAYERS).filter((name) => this.layers.has(name));
    keepInAddress(new URLSearchParams({ picture: this.picture, layers: layers.join() || "none" }));
    refill(this.about, PICTURES[this.picture]?.about);
    this.restart();
  }

  /**
   * @param {Camera} camera
   * @param {Rule[]} rules
   */
  update(camera, rules) {
    const restart = camera.state !== this.camera?.state;
    this.camera = camera;
    this.rules = rules;
    this.element.classList.toggle("stereo", camera.stereo);
    if (restart) this.restart();
    else this.showRules();
  }

  showRules() {
    this.drawRules(this.layers.has("rules") ? this.rules.flatMap((rule) => outline(rule)) : []);
  }

  restart() {
    this.showing.abort();
    this.showing = new AbortController();
    const signal = AbortSignal.any([this.signal, this.showing.signal]);
    const { camera, picture, layers, stage } = this;
    const { file = "", interval = 0 } = PICTURES[picture] ?? {};
    this.showRules();
    this.drawTracks([]);
    if (!camera) return;
    if (camera.state !== "online" && picture !== "heat") return stage.fail(stateName(camera));
    const live = picture === "live";
    const options = live && layers.has("mask") ? "?overlay=mask" : "";
    const tracked = live && ["objects", "points", "rejected"].some((name) => layers.has(name));
    const frame = async () => {
      const { bitmap, tracks } = tracked
        ? await getFrame(`${this.path}/frame${options}`, signal)
        : { bitmap: await getPicture(`${this.path}/${file}${options}`, signal), tracks: null };
      const scene = picture === "flow" && (await getPicture(`${this.path}/background.jpg`, signal));
      signal.throwIfAborted();
      stage.show(bitmap);
      stage.canvas.style.filter = "";
      if (scene) underlay(stage.canvas, scene);
      if (picture === "depth") brighten(stage.canvas);
      if (tracks) this.drawTracks(trackShapes(tracks, layers));
    };
    const pace = Math.max(interval, 1000 / Math.min(camera.fps || 15, 25));
    repeat(signal, pace, frame, (error) => stage.fail(error));
  }
}

/** @param {Visit} visit */
export function cameraView(visit) {
  const { subject: name, signal } = visit;
  const live = new LivePicture(visit);
  const badge = h("span", { class: "grow" });
  const warnings = h("div", { class: "stack", role: "status" });
  const [healthFacts, rejectionFacts] = [h("div"), h("div")];
  const outcome = h("p", { class: "muted", role: "status" });
  const recent = new EventList(new URLSearchParams({ camera: name }), 4, signal);

  const update = async () => {
    /** @type {Camera} */
    const camera = await get(`cameras/${name}`, signal);
    /** @type {Rules} */
    const { rules } = await get(`cameras/${name}/rules`, signal);
    live.update(camera, rules);
    refill(badge, stateBadge(camera));
    refill(
      warnings,
      ...troubles(camera).map((text) => notice(urgency(camera) ? "warn" : "bad", text)),
    );
    refill(healthFacts, health(camera));
    refill(rejectionFacts, rejections(camera));
  };
  repeat(signal, 1000, update, (error) => live.stage.fail(error));

  const relearn = () =>
    request(`cameras/${name}/reset`, { method: "POST" }).then(
      () => refill(outcome, "The background is being learned again."),
      (error) => refill(outcome, sentence(error)),
    );
  const actions = h(
    "div",
    { class: "row" },
    h("a", { class: "button", href: `#/events?camera=${name}` }, icon("clock"), "Search events"),
    session.admin &&
      h(
        "a",
        { class: "button primary", href: `#/cameras/${name}/edit` },
        icon("pencil"),
        "Edit zones",
      ),
  );
  const side = h(
    "div",
    { class: "stack" },
    card(
      "Health",
      healthFacts,
      session.admin && button("Relearn the background", relearn),
      outcome,
    ),
    card("Latest events", recent.element),
    card("Rejected candidates", rejectionFacts),
  );
  return [
    heading([["Cameras", "#/"]], displayName(name), badge, actions),
    warnings,
    h("div", { class: "split" }, live.element, side),
  ];
}
