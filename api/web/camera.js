// One camera: its live picture with layers, and its health.
import { get, getFrame, getPicture, hasStatus, may, request } from "./api.js";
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
import { eventList } from "./event_list.js";
import { displayName } from "./names.js";
import { Latest, keepLive, repeat } from "./polling.js";
import { Stage, label, outline, polyline, rectangle } from "./stage.js";
import { SuggestionLinks } from "./suggestions.js";
import {
  REJECTIONS,
  moment,
  sentence,
  spoken,
  stateBadge,
  stateName,
  troubles,
  urgency,
} from "./words.js";
/** @import { Child, IconName } from "./dom.js" */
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
    const text = [`#${id}`, named, distance && `${distance.toFixed(1)} m`]
      .filter(Boolean)
      .join(" · ");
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
  const record = camera.record_stream;
  const hardware = camera.decoder === "nvdec" ? "NVDEC" : camera.decoder;
  return facts({
    State: stateName(camera),
    Picture: camera.width > 0 && `${camera.width} × ${camera.height}`,
    Clips:
      record && (camera.clips_from === "url" ? "From url" : `${record.width} × ${record.height}`),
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
    this.picture = Object.keys(PICTURES).find((name) => name === query.get("picture")) ?? "live";
    this.layers = new Set((query.get("layers") ?? "objects,rules").split(","));
    this.stage = new Stage(`The picture of ${subject}`);
    this.drawRules = this.stage.layer();
    this.drawTracks = this.stage.layer();
    this.about = h("p", { class: "muted" }, PICTURES[this.picture]?.about);
    this.stage.element.classList.add("live-picture");
    this.showing = new Latest(signal);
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
    keepInAddress({ picture: this.picture, layers: layers.join() || "none" });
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

  /**
   * Until the next update().
   * @param {unknown} cause
   */
  fail(cause) {
    this.camera = null;
    this.showing.stop();
    this.stage.fail(cause);
  }

  showRules() {
    this.drawRules(this.layers.has("rules") ? this.rules.flatMap((rule) => outline(rule)) : []);
  }

  restart() {
    const signal = this.showing.start();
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
    keepLive(signal, pace, frame, (error) => stage.fail(error));
  }
}

/** @param {string} name */
function actions(name) {
  /** @type {(href: string, text: string, symbol: IconName, extra?: string) => Node} */
  const link = (href, text, symbol, extra = "") =>
    h("a", { class: `button ${extra}`, href }, icon(symbol), text);
  return h(
    "div",
    { class: "row" },
    link(`#/events?camera=${name}`, "Search events", "clock"),
    may("operator") && link(`#/cameras/${name}/export`, "Export", "save"),
    may("admin") && link(`#/cameras/${name}/edit`, "Edit zones", "pencil", "primary"),
  );
}

/** @param {Visit} visit */
export function cameraView(visit) {
  const { subject: name, signal } = visit;
  const live = new LivePicture(visit);
  const top = h("div");
  const warnings = h("div", { class: "stack current", role: "status" });
  const [healthFacts, rejectionFacts] = [h("div", { class: "current" }), h("div")];
  const outcome = h("p", { class: "muted", role: "status" });
  const recent = eventList(new URLSearchParams({ camera: name }), 4, signal);
  const relearn = button("Relearn the background", () =>
    request(`cameras/${name}/reset`, { method: "POST" }).then(
      () => refill(outcome, `Relearning began: ${moment(Date.now() / 1000)}.`),
      (error) => refill(outcome, sentence(error)),
    ),
  );

  /**
   * @param {Camera | null} camera null while nothing is known of it
   * @param {Child} badge
   */
  function show(camera, badge) {
    const title = camera?.display_name ?? displayName(name);
    const state = h("span", { class: "grow" }, badge);
    refill(top, heading([["Cameras", "#/"]], title, state, actions(name)));
    const tone = camera && urgency(camera) ? "warn" : "bad";
    refill(warnings, ...(camera ? troubles(camera) : []).map((text) => notice(tone, text)));
    refill(healthFacts, camera && health(camera));
    refill(rejectionFacts, camera && rejections(camera));
    // Without pictures there is nothing to learn from.
    relearn.hidden = camera?.state !== "online" || !may("operator");
  }
  const update = async () => {
    /** @type {Camera} */
    const camera = await get(`cameras/${name}`, signal);
    /** @type {Rules} */
    const { rules } = await get(`cameras/${name}/rules`, signal);
    live.update(camera, rules);
    show(camera, stateBadge(camera));
  };
  show(null, null);
  repeat(signal, 1000, update, (error) => {
    live.fail(error);
    show(null, hasStatus(error, 404) && h("span", { class: "badge off" }, "No such camera"));
  });

  const suggestions = new SuggestionLinks(signal);
  suggestions.check(name);
  const side = h(
    "div",
    { class: "stack" },
    suggestions.element,
    card("Health", healthFacts, relearn, outcome),
    card("Latest events", recent),
    card(
      "Rejected candidates",
      rejectionFacts,
      h("a", { class: "button", href: `#/cameras/${name}/why` }, "Why was there no alarm?"),
    ),
  );
  return [top, warnings, h("div", { class: "split" }, live.element, side)];
}
