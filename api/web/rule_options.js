// A rule's options, between the API's values and the form's text. The daemon checks what is typed.
import { notice } from "./dom.js";
import { labelled, screenWay, spoken } from "./words.js";
/** @import { Draft } from "./draft.js" */
/** @import { RuleKind } from "./types.js" */

/**
 * @typedef {object} Option
 * @property {string} key
 * @property {string} label
 * @property {RuleKind[]} kinds
 * @property {string[]} [choices] the first is the default
 * @property {string} [example]
 * @property {(value: number) => string} [show] empty for the default
 * @property {(text: string) => string} [read] makes it what the daemon takes
 */

const DURATION = { show: (/** @type {number} */ value) => (value ? `${value}s` : "") };

/**
 * The API reads a bare 0.5 as half of the picture; in a field of percentages it is 0.5%.
 * @param {number} unset
 */
function percentage(unset) {
  return {
    example: `${unset * 100}%`,
    show: (/** @type {number} */ value) =>
      value === unset ? "" : `${+(value * 100).toPrecision(6)}%`,
    read: (/** @type {string} */ text) => text.replace(",", ".").replace(/([\d.])$/, "$1%"),
  };
}

const HEADINGS = "any up up_right right down_right down down_left left up_left".split(" ");

/** @type {Option[]} */
const OPTIONS = [
  { key: "left_to_right_name", label: "", kinds: ["line"], example: "such as in" },
  { key: "right_to_left_name", label: "", kinds: ["line"], example: "such as out" },
  {
    key: "direction",
    label: "Count",
    kinds: ["line"],
    choices: ["both", "left_to_right", "right_to_left"],
  },
  { key: "motion", label: "Motion events", kinds: ["zone"], choices: ["on", "off"] },
  { key: "enter", label: "An event per entry", kinds: ["zone"], choices: ["off", "on"] },
  { key: "direction", label: "Direction", kinds: ["zone"], choices: HEADINGS },
  { key: "loiter", label: "Loitering after", kinds: ["zone"], example: "off, or 30s", ...DURATION },
  {
    key: "object_left",
    label: "Object left for",
    kinds: ["zone"],
    example: "off, or 1 min",
    ...DURATION,
  },
  {
    key: "object_removed",
    label: "Object removed for",
    kinds: ["zone"],
    example: "off, or 1 min",
    ...DURATION,
  },
  { key: "min_size", label: "Smallest object", kinds: ["zone", "line"], ...percentage(0) },
  { key: "max_size", label: "Largest object", kinds: ["zone", "line"], ...percentage(1) },
  {
    key: "schedule",
    label: "Schedule, such as mon-fri 18:00-07:00 or sunset-sunrise",
    kinds: ["zone", "line"],
    example: "always",
  },
];

/**
 * Those of the draft's kind. A line's names are labelled by the way it lies now.
 * @param {Draft} draft
 */
export function optionsFor({ kind, now }) {
  return OPTIONS.filter(({ kinds }) => kinds.includes(kind)).map((option) => ({
    ...option,
    label: option.label || `Name for ${screenWay(now.points, option.key.replace("_name", ""))}`,
  }));
}

/**
 * What a field shows.
 * @param {Draft} draft
 * @param {Pick<Option, "key" | "show" | "choices">} option
 */
export function textOf({ now, original }, { key, show, choices }) {
  const value = original?.[key] ?? choices?.[0] ?? "";
  if (key in now.typed) return now.typed[key] ?? "";
  if (typeof value === "boolean") return value ? "on" : "off";
  return show && typeof value === "number" ? show(value) : String(value);
}

/**
 * As the API takes them; null is the default.
 * @param {Draft} draft
 * @param {boolean} all also those that were not changed
 */
export function optionsOf(draft, all) {
  const typed = Object.entries(draft.now.typed).map(([key, text]) => {
    const read = optionsFor(draft).find((option) => option.key === key)?.read ?? String;
    return [key, read(text.trim()) || null];
  });
  return { ...(all && draft.original), ...Object.fromEntries(typed) };
}

/**
 * A refusal in the form's words. Its `data-key` names the field, and `data-corners` lists the
 * corners of which it speaks.
 * @param {Draft} draft
 * @param {unknown} error
 */
export function faultNotice(draft, error) {
  const fields = optionsFor(draft).map(({ key, label }) => [key, label.split(",")[0]]);
  const labels = { name: "Name", points: spoken(draft.kind === "line" ? "line" : "outline") };
  const text = error instanceof Error ? error.message : "";
  const key = text.match(/^(\w+): /)?.[1] ?? "";
  const corners = key === "points" ? [...text.matchAll(/point (\d+)/g)].map((hit) => hit[1]) : [];
  const plain = text.replace(/^(\w+): (?=\1 )/, "").replace(/; list the points.*/, "");
  const fault = notice(
    "bad",
    labelled(plain || error, { ...labels, ...Object.fromEntries(fields) }),
  );
  Object.assign(fault.dataset, { key, corners: corners.join() });
  return fault;
}
