// The API's names and numbers, as people read them.
import { h } from "./dom.js";
/** @import { Camera, VigilEvent } from "./types.js" */

/** @type {Record<string, string>} */
export const EVENT_TYPES = {
  motion: "Motion",
  line: "Line crossed",
  enter: "Zone entered",
  loiter: "Loitering",
  object_left: "Object left",
  object_removed: "Object removed",
  tamper: "Tampering",
  scene_change: "Scene change",
  offline: "Offline",
};

export const CLASSES = ["person", "vehicle", "animal", "unknown"];

/** @type {Record<string, string>} */
const STATES = { waiting_keyframe: "Waiting for a keyframe", auth_failed: "Login refused" };

/** @type {Record<string, string>} */
const TAMPERING = {
  covered: "The lens seems to be covered.",
  defocused: "The picture has gone out of focus.",
  moved: "The camera seems to have been moved.",
  frozen: "The camera keeps sending the same picture.",
};

/** @param {string} text */
function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {string} name such as left_to_right */
export function spoken(name) {
  return capitalised(name.replaceAll("_", " "));
}

/** @param {unknown} cause an error or its message */
export function sentence(cause) {
  const text = cause instanceof Error ? cause.message : String(cause);
  // A path or a key at the start keeps its spelling.
  return (/^[a-z]+ /.test(text) ? capitalised(text) : text).replace(/([^.?])$/, "$1.");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 59.5) return `${seconds < 10 ? seconds.toFixed(1) : Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}

const DAY = new Intl.DateTimeFormat([], { month: "short", day: "numeric" });
const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "medium" });
const SHORT_CLOCK = new Intl.DateTimeFormat([], { timeStyle: "short" });

/** @param {number} time Unix seconds */
export function moment(time) {
  const date = new Date(time * 1000);
  const today = date.toDateString() === new Date().toDateString();
  return `${today ? "Today" : DAY.format(date)}, ${CLOCK.format(date)}`;
}

/**
 * Evenly spaced labels under a chart.
 * @param {number} since
 * @param {number} until
 * @param {number} count
 */
export function timeAxis(since, until, count) {
  const span = until - since;
  const format = span > 2 * 86400 ? DAY : span > 600 ? SHORT_CLOCK : CLOCK;
  const labels = Array.from({ length: count }, (_, index) =>
    h("span", {}, format.format(1000 * (since + (span * index) / (count - 1)))),
  );
  return h("div", { class: "axis" }, ...labels);
}

/** @param {Camera} camera */
export function stateName(camera) {
  return STATES[camera.state] ?? spoken(camera.state);
}

/**
 * 0 for a fault, 1 for something to look at, 2 for a healthy camera, 3 for one that is turned off.
 * @param {Camera} camera
 */
export function urgency(camera) {
  if (camera.tamper || camera.state === "offline" || camera.state === "auth_failed") return 0;
  if (camera.config_error) return 1;
  return { online: 2, disabled: 3 }[camera.state] ?? 1;
}

/** @param {Camera} camera */
export function stateBadge(camera) {
  const label = camera.tamper ? spoken(camera.tamper) : camera.config_error && "Settings refused";
  const tone = ["bad", "warn", "good", "off"][urgency(camera)];
  return h("span", { class: `badge ${tone}` }, label || stateName(camera));
}

/**
 * What is wrong with a camera, a sentence each.
 * @param {Camera} camera
 */
export function troubles({ error, config_error, tamper }) {
  return [
    error && error !== config_error && sentence(error),
    config_error && `Its file has a mistake: ${config_error}`,
    tamper && TAMPERING[tamper],
  ].flatMap((text) => (text ? [text] : []));
}

/** @param {VigilEvent} event */
export function eventTitle({ type, detail }) {
  const title = EVENT_TYPES[type] ?? spoken(type);
  const more = detail.direction ?? detail.kind;
  return more ? `${title}, ${spoken(more).toLowerCase()}` : title;
}

/** @param {string[]} classes */
export function classList(classes) {
  return spoken(CLASSES.filter((name) => classes.includes(name)).join(", "));
}

/** @param {VigilEvent} event */
export function eventLength({ start_time, end_time }) {
  if (end_time === null) return h("span", { class: "badge live" }, "Ongoing");
  return end_time > start_time ? duration(end_time - start_time) : "";
}
