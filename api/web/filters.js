// The form that narrows the history. The address holds the same filters as the API's query, and
// the daemon alone reads their times, so every form that it takes works here too.
import { get } from "./api.js";
import { field, h, keepInAddress, notice, refill, select, timeInput } from "./dom.js";
import { knownCamera, knownCameras, knownTags } from "./names.js";
import { Latest, repeat } from "./polling.js";
import { CLASSES, EVENT_TYPES, localText, plural, spoken } from "./words.js";
/** @import { Rules, Summary } from "./types.js" */
/** @typedef {[value: string, label: string]} Option */

export const FILTER_LABELS = {
  camera: "Camera",
  type: "Type",
  class: "Class",
  rule: "Zone or line",
  since: "From",
  until: "To",
  region: "Region",
};

/** @type {Option[]} */
const PERIODS = [
  ["-10m", "Last 10 minutes"],
  ["-1h", "Last hour"],
  ["-24h", "Last 24 hours"],
  ["-7d", "Last 7 days"],
  ["-30d", "Last 30 days"],
];

/**
 * History outlives cameras and rules, so the chosen value is always on offer.
 * @param {HTMLSelectElement} control
 * @param {Option[]} options
 * @param {string} chosen
 * @param {string} [label] for it, if it is not among the options
 */
function offer(control, options, chosen, label = chosen) {
  const all = new Map(options);
  if (!all.has(chosen)) all.set(chosen, label);
  refill(control, ...select("", [...all], "").children);
  if (control.value !== chosen) control.value = chosen;
}

export class Filters {
  /**
   * @param {string[]} names of the filters that the view takes
   * @param {URLSearchParams} address
   * @param {AbortSignal} signal
   * @param {() => void} changed
   */
  constructor(names, address, signal, changed) {
    this.changed = changed;
    this.query = new URLSearchParams({ since: "-24h" });
    for (const [name, value] of address) {
      // The + of a time zone, typed into an address, arrives as a space.
      const meant = value.replace(/(?<=:[\d.]+) (?=\d\d:\d\d$)/, "+");
      if (value && names.includes(name)) this.query.set(name, meant);
    }
    /** The period as the daemon last read it. */
    this.period = { since: Date.now() / 1000 - 86400, until: Date.now() / 1000 };
    /** @type {Set<string>} cameras that have history, among them removed ones */
    this.recorded = new Set();
    /** @type {Rules["rules"]} of the one chosen camera */
    this.rules = [];
    this.following = new Latest(signal);
    this.choices = {
      camera: this.choice("camera"),
      type: this.choice("type"),
      class: this.choice("class"),
      rule: this.choice("rule"),
    };
    this.presets = select("period", [], "");
    this.presets.addEventListener("change", () => this.choosePeriod(this.presets.value));
    this.times = {
      since: timeInput("since", (since) => since && this.change({ since })),
      until: timeInput("until", (until) => this.change({ until })),
    };
    this.timeFields = [field("From", this.times.since), field("To", this.times.until)];
    this.element = h(
      "div",
      { class: "filters" },
      field(FILTER_LABELS.camera, this.choices.camera),
      field(FILTER_LABELS.type, this.choices.type),
      field(FILTER_LABELS.class, this.choices.class),
      field(FILTER_LABELS.rule, this.choices.rule),
      field("Period", this.presets),
      ...this.timeFields,
    );
    this.elsewhere = h("div", { class: "stack" });
    this.followRules();
  }

  /** @param {string} name */
  value(name) {
    return this.query.get(name) ?? "";
  }

  /** The chosen camera's name; empty for all, a tag or a list. */
  get camera() {
    return this.value("camera").match(/^[\w-]+$/)?.[0] ?? "";
  }

  /**
   * The filters with some of them replaced.
   * @param {Record<string, string>} filters
   */
  with(filters) {
    return new URLSearchParams({ ...Object.fromEntries(this.query), ...filters });
  }

  /** @param {Record<string, string>} filters an empty value removes one */
  change(filters) {
    this.query = new URLSearchParams([...this.with(filters)].filter(([, value]) => value));
    keepInAddress({ ...filters, shown: "" });
    if ("camera" in filters) this.followRules();
    else this.show();
    this.changed();
  }

  /** @param {string} name */
  choice(name) {
    const control = select(name, [], "");
    /** @type {Record<string, string>} */
    const resets = name === "camera" ? { rule: "", region: "" } : {};
    control.addEventListener("change", () => this.change({ ...resets, [name]: control.value }));
    return control;
  }

  /** @param {string} preset empty for times of one's own */
  choosePeriod(preset) {
    const { since, until } = this.period;
    if (preset) this.change({ since: preset, until: "" });
    else this.change({ since: String(Math.floor(since)), until: String(Math.ceil(until)) });
  }

  followRules() {
    const signal = this.following.start();
    this.rules = [];
    this.show();
    const load = async () => {
      if (!knownCamera(this.camera)) return;
      /** @type {Rules} */
      const { rules } = await get(`cameras/${this.camera}/rules`, signal);
      this.rules = rules.filter(({ kind }) => kind === "zone" || kind === "line");
      this.show();
    };
    repeat(signal, 30_000, load);
  }

  /** @param {Summary} summary of what the filters match */
  learn({ since, until, cameras, elsewhere = {} }) {
    this.period = { since, until };
    const shards = [...new Set(Object.values(elsewhere))].sort((a, b) => a - b);
    const missing = plural(Object.keys(elsewhere).length, "chosen camera");
    const text = `This leaves out ${missing} on shard ${shards.join(", ")}.`;
    refill(this.elsewhere, shards.length > 0 && notice("warn", text));
    for (const name of cameras) this.recorded.add(name);
    this.show();
  }

  /** @returns {Option[]} */
  cameraOptions() {
    const removed = [...this.recorded].filter((name) => !knownCamera(name));
    return /** @type {Option[]} */ ([
      ["", "All cameras"],
      ...knownTags().map((tag) => [tag, tag.replace("tag:", "Tagged ")]),
      ...knownCameras().map(({ name, display_name }) => [name, display_name]),
      ...removed.map((name) => [name, `${name} (removed)`]),
    ]);
  }

  show() {
    const { camera, type, class: classes, rule } = this.choices;
    /** @type {(names: string[], label: (name: string) => string) => Option[]} */
    const named = (names, label) => names.map((name) => [name, label(name)]);
    const ruleNames = this.rules.map(({ name }) => name);
    offer(camera, this.cameraOptions(), this.value("camera"));
    offer(type, [["", "All types"], ...Object.entries(EVENT_TYPES)], this.value("type"));
    offer(
      classes,
      [["", "Any"], ["person,unknown", "Person or unknown"], ...named(CLASSES, spoken)],
      this.value("class"),
    );
    offer(rule, [["", "Any"], ...named(ruleNames, String)], this.value("rule"));
    rule.disabled = rule.length < 2;

    const since = this.value("since");
    const preset = since.startsWith("-") && !this.value("until") ? since : "";
    offer(this.presets, [...PERIODS, ["", "Choose times"]], preset, `Last ${since.slice(1)}`);
    for (const each of this.timeFields) each.hidden = Boolean(preset);
    for (const name of /** @type {const} */ (["since", "until"])) {
      const [input, text] = [this.times[name], this.value(name)];
      if (input !== document.activeElement)
        input.value = text && localText(Number(text) || this.period[name]);
    }
  }

  /** What is chosen, in a line. */
  description() {
    const chosen = Object.values(this.choices).filter(({ value }) => value);
    const labels = [...chosen, this.presets].map((each) => each.selectedOptions[0]?.text);
    return labels.join(" · ").replace("Choose times", "Chosen times");
  }
}
