// A rule's options as form fields. The daemon parses and checks what is typed.
import { field, h, notice, refill, select } from "./dom.js";
import { CLASSES, spoken } from "./words.js";
/** @import { Rule, RuleKind } from "./types.js" */

/**
 * @typedef {object} Option
 * @property {string} key
 * @property {string} label
 * @property {RuleKind[]} kinds
 * @property {string[]} [choices] the first is the default
 * @property {string} [example]
 * @property {(value: number) => string} [show] empty for the default
 */

/** @param {number} value */
const seconds = (value) => (value ? `${value}s` : "");
/** @param {number} unset */
const share = (unset) => (/** @type {number} */ value) =>
  value === unset ? "" : `${+(value * 100).toPrecision(6)}%`;
const HEADINGS = [
  "any",
  "up",
  "up_right",
  "right",
  "down_right",
  "down",
  "down_left",
  "left",
  "up_left",
];

/** @type {Option[]} */
const OPTIONS = [
  { key: "motion", label: "Motion events", kinds: ["zone"], choices: ["on", "off"] },
  { key: "enter", label: "An event per entry", kinds: ["zone"], choices: ["off", "on"] },
  { key: "direction", label: "Direction", kinds: ["zone"], choices: HEADINGS },
  {
    key: "direction",
    label: "Direction",
    kinds: ["line"],
    choices: ["both", "left_to_right", "right_to_left"],
  },
  {
    key: "loiter",
    label: "Loitering after",
    kinds: ["zone"],
    example: "off, or 30s",
    show: seconds,
  },
  {
    key: "object_left",
    label: "Object left for",
    kinds: ["zone"],
    example: "off, or 1 min",
    show: seconds,
  },
  {
    key: "object_removed",
    label: "Object removed for",
    kinds: ["zone"],
    example: "off, or 1 min",
    show: seconds,
  },
  {
    key: "min_size",
    label: "Smallest object",
    kinds: ["zone", "line"],
    example: "0%",
    show: share(0),
  },
  {
    key: "max_size",
    label: "Largest object",
    kinds: ["zone", "line"],
    example: "100%",
    show: share(1),
  },
  {
    key: "schedule",
    label: "Schedule, such as mon-fri 18:00-07:00 or sunset-sunrise",
    kinds: ["zone", "line"],
    example: "always",
  },
];

const WITHOUT_UNKNOWN =
  "Networks often fail in infrared and from above. Without Unknown, this rule misses whoever they cannot name.";

/**
 * Choosing a first class also chooses "unknown", which is the safe way to filter.
 * @param {Rule | null} saved
 * @param {Record<string, string | null>} changes
 */
function classField(saved, changes) {
  const stored = String(("classes" in changes ? changes["classes"] : saved?.["classes"]) ?? "");
  const chosen = new Set(CLASSES.filter((name) => stored.includes(name)));
  const warning = h("div");
  const boxes = CLASSES.map((value) => h("input", { type: "checkbox", name: "classes", value }));
  const show = () => {
    for (const box of boxes) box.checked = chosen.has(box.value);
    refill(warning, chosen.size > 0 && !chosen.has("unknown") && notice("warn", WITHOUT_UNKNOWN));
  };
  for (const box of boxes)
    box.addEventListener("change", () => {
      if (!chosen.size) chosen.add("unknown");
      if (box.checked) chosen.add(box.value);
      else chosen.delete(box.value);
      changes["classes"] = [...chosen].join(", ") || null;
      show();
    });
  show();
  const title = "Only these classes; none for every object";
  const chips = boxes.map((box) => h("label", { class: "chip" }, box, spoken(box.value)));
  return h(
    "div",
    { class: "field classes", role: "group", "aria-label": title },
    h("span", {}, title),
    h("div", { class: "toggles" }, ...chips),
    warning,
  );
}

/**
 * @param {RuleKind} kind
 * @param {Rule | null} saved
 * @param {Record<string, string | null>} changes filled as the user types; null is the default
 */
export function optionFields(kind, saved, changes) {
  const fields = OPTIONS.filter(({ kinds }) => kinds.includes(kind)).map((option) => {
    const { key, label, choices, example, show } = option;
    const raw = saved?.[key] ?? "";
    const stored = typeof raw === "boolean" ? (raw ? "on" : "off") : raw;
    const text = show && typeof stored === "number" ? show(stored) : String(stored);
    const value = key in changes ? (changes[key] ?? "") : text;
    const control = choices
      ? select(
          key,
          choices.map((choice) => [choice, spoken(choice)]),
          value,
        )
      : h("input", { name: key, placeholder: example, value, autocomplete: "off" });
    control.addEventListener("input", () => (changes[key] = control.value.trim() || null));
    return field(label, control);
  });
  return (
    fields.length > 0 &&
    h(
      "details",
      {},
      h("summary", {}, "Options"),
      h("div", { class: "options" }, classField(saved, changes), ...fields),
    )
  );
}
