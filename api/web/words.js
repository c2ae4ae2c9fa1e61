// The API's names and numbers, as people read them.
import { h } from "./dom.js";
/** @import { Camera, Incident, Point, VigilEvent } from "./types.js" */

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

export const RULE_KINDS = {
  zone: "zone",
  line: "line",
  ignore: "ignored area",
  privacy: "privacy area",
};

export const CLASSES = ["person", "vehicle", "animal", "unknown"];

/** @type {Record<string, string>} */
export const REJECTIONS = {
  light: "Changes of light",
  brief: "Too brief",
  incoherent: "No common motion",
  sway: "Swaying in place",
  shake: "Camera shake",
  small: "Too small",
  damaged: "Damaged video",
};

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
 * An error of the daemon's, in which a form's labels stand for the keys of the API and the files.
 * @param {unknown} cause
 * @param {Record<string, string>} labels by key
 */
export function labelled(cause, labels) {
  const text = cause instanceof Error ? cause.message : String(cause);
  // Plain words, such as "since", are keys only where a message starts or ends with them.
  const key = /^\w+|\w+_\w+|\w+(?=:|$)/g;
  return sentence(
    text.replace(key, (word) => (Object.hasOwn(labels, word) && labels[word]) || word),
  );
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

/** @param {number} time Unix seconds */
export function timeOfDay(time) {
  return CLOCK.format(time * 1000);
}

/** @param {number} time Unix seconds, to become the value of a datetime-local input */
export function localText(time) {
  const offset = new Date(time * 1000).getTimezoneOffset() * 60;
  return new Date((time - offset) * 1000).toJSON()?.slice(0, 19) ?? "";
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
 * Why record_url fails, where that is not part of a larger failure.
 * @param {Camera} camera
 */
function recordError({ state, record_stream }) {
  return state === "online" && record_stream?.error;
}

/**
 * 0 for a fault, 1 for something to look at, 2 for a healthy camera, 3 for one that is turned off.
 * @param {Camera} camera
 */
export function urgency(camera) {
  if (camera.tamper || camera.state === "offline" || camera.state === "auth_failed") return 0;
  if (camera.config_error || recordError(camera)) return 1;
  return { online: 2, disabled: 3 }[camera.state] ?? 1;
}

/** @param {Camera} camera */
export function stateBadge(camera) {
  const label =
    (camera.tamper && spoken(camera.tamper)) ||
    (camera.config_error && "Settings refused") ||
    (recordError(camera) && "No record stream");
  const tone = ["bad", "warn", "good", "off"][urgency(camera)];
  return h("span", { class: `badge current ${tone}` }, label || stateName(camera));
}

/**
 * What is wrong with a camera, a sentence each.
 * @param {Camera} camera
 */
export function troubles(camera) {
  const { error, config_error, tamper } = camera;
  const record = recordError(camera);
  return [
    error && error !== config_error && sentence(error),
    config_error && `Its file has a mistake: ${config_error}`,
    tamper && TAMPERING[tamper],
    record && sentence(`Clips come from url, because record_url fails: ${record}`),
  ].flatMap((text) => (text ? [text] : []));
}

/**
 * What the daemon calls a direction across a line that gives it no name.
 * @param {Point[]} points a line that is not drawn yet counts as drawn upwards
 * @param {string} direction left_to_right or right_to_left
 */
export function screenWay(points, direction) {
  const [[x, y] = [0, 1], [toX, toY] = [0, 0]] = points.length > 1 ? points : [];
  const sign = direction === "left_to_right" ? 1 : -1;
  const [dx, dy] = [sign * (toX - x), sign * (toY - y)];
  if (Math.abs(dy) >= Math.abs(dx)) return dy < 0 ? "rightwards" : "leftwards";
  return dx > 0 ? "downwards" : "upwards";
}

/** @param {VigilEvent} event */
export function eventTitle({ type, detail }) {
  const title = EVENT_TYPES[type] ?? spoken(type);
  const more = detail.direction ?? detail.kind;
  return more ? `${title}, ${detail.direction_name ?? spoken(more).toLowerCase()}` : title;
}

/**
 * The most telling type of its events: any other says more than motion.
 * @param {Incident} incident
 */
export function mainType({ types }) {
  return types.findLast((type) => type !== "motion") ?? "motion";
}

/** @param {Incident} incident */
export function incidentTitle({ types }) {
  const telling = types.length > 1 ? types.filter((type) => type !== "motion") : types;
  return spoken(telling.map((type) => (EVENT_TYPES[type] ?? type).toLowerCase()).join(", "));
}

/** @param {"real" | "false"} verdict */
export function verdictBadge(verdict) {
  return h("span", { class: `badge ${verdict === "real" ? "bad" : "off"}` }, spoken(verdict));
}

/** @param {string[]} classes */
export function classList(classes) {
  return spoken(CLASSES.filter((name) => classes.includes(name)).join(", "));
}

/** @param {VigilEvent | Incident} subject */
export function eventLength({ start_time, end_time }) {
  if (end_time === null) return h("span", { class: "badge current live" }, "Ongoing");
  return end_time > start_time ? duration(end_time - start_time) : "";
}
