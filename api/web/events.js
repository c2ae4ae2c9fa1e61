// Searching the history. The address holds the same filters as the API's query.
import { get } from "./api.js";
import { entryCharts, lineCharts, timeline } from "./charts.js";
import { button, card, field, fill, h, heading, keepInAddress, refill, select } from "./dom.js";
import { EventList } from "./event_list.js";
import { displayName, listCameras } from "./names.js";
import { repeat } from "./polling.js";
import { Stage, fraction, outline, rectangle } from "./stage.js";
import { CLASSES, EVENT_TYPES, plural, spoken } from "./words.js";
/** @import { Box, Counts, Rules, Visit } from "./types.js" */

const FILTERS = ["camera", "type", "class", "rule", "since", "until", "region"];
const PAGE = 24;

/** @type {Record<string, [label: string, seconds: number]>} */
const PERIODS = {
  "-10m": ["Last 10 minutes", 600],
  "-1h": ["Last hour", 3600],
  "-24h": ["Last 24 hours", 86400],
  "-7d": ["Last 7 days", 7 * 86400],
  "-30d": ["Last 30 days", 30 * 86400],
};

/** @param {number} time Unix seconds, to become the value of a datetime-local input */
function localText(time) {
  const offset = new Date(time * 1000).getTimezoneOffset() * 60;
  return new Date((time - offset) * 1000).toISOString().slice(0, 19);
}

class Search {
  /** @param {Visit} visit */
  constructor({ query, signal }) {
    this.signal = signal;
    this.query = new URLSearchParams(
      [...query].filter(([name, value]) => value && FILTERS.includes(name)),
    );
    const since = this.value("since");
    if (!Object.hasOwn(PERIODS, since) && !(Number(since) < 1e11 && Number(since) > 0))
      this.query.set("since", "-24h");
    if (!(Number(this.value("until")) < 1e11)) this.query.delete("until");
    this.searching = new AbortController();
    this.form = h("div", { class: "filters" });
    this.total = h("span", { class: "muted grow" });
    this.timeline = h("div", { class: "stack" });
    this.results = h("div", { class: "stack" });
    this.side = h("div", { class: "stack" });
    this.charts = h("div", { class: "stack" });
    this.region = h("input", {
      name: "region",
      placeholder: "x, y, width, height",
    });
    this.region.addEventListener("change", () =>
      this.change({ region: this.region.value.replaceAll(" ", "") }),
    );
    this.clearRegion = button("Clear", () => this.change({ region: "" }));
    /** @type {(parts: Element[]) => void} */
    this.drawRegion = () => {};
    this.showFilters();
    this.showSide();
    this.search();
  }

  /** @param {string} name */
  value(name) {
    return this.query.get(name) ?? "";
  }

  period() {
    const now = Date.now() / 1000;
    const seconds = PERIODS[this.value("since")]?.[1];
    const since = seconds ? now - seconds : Number(this.value("since"));
    return { since, until: Math.max(Number(this.value("until")) || now, since + 1) };
  }

  /** @param {Record<string, string>} filters */
  change(filters) {
    for (const [name, value] of Object.entries(filters))
      if (value) this.query.set(name, value);
      else this.query.delete(name);
    keepInAddress(this.query);
    if ("camera" in filters) this.showSide();
    this.search();
  }

  /**
   * @param {string} name
   * @param {string} any the label of the empty choice
   * @param {[string, string][]} options
   */
  choice(name, any, options) {
    const control = select(name, [], "");
    this.offer(control, any, options);
    /** @type {Record<string, string>} */
    const resets = name === "camera" ? { rule: "", region: "" } : {};
    control.addEventListener("change", () => this.change({ ...resets, [name]: control.value }));
    return control;
  }

  /**
   * History outlives cameras and rules, so the one in the address is always on offer.
   * @param {HTMLSelectElement} control
   * @param {string} any
   * @param {[string, string][]} options
   */
  offer(control, any, options) {
    const chosen = this.value(control.name);
    const all = new Map([["", any], ...options]);
    if (!all.has(chosen)) all.set(chosen, chosen);
    fill(control, ...select("", [...all], chosen).children);
    control.value = chosen;
  }

  showFilters() {
    const cameras = this.choice("camera", "All cameras", []);
    this.rules = this.choice("rule", "Any", []);
    const times = ["since", "until"].map((name) => {
      const input = h("input", { type: "datetime-local", name, step: 1 });
      input.addEventListener("change", () => {
        const time = Date.parse(input.value) / 1000;
        if (time > 0) this.change({ [name]: String(time) });
      });
      return input;
    });
    const timeFields = times.map((input, index) => field(index ? "To" : "From", input));
    /** @type {[string, string][]} */
    const periods = Object.entries(PERIODS).map(([value, [label]]) => [value, label]);
    const preset = Object.hasOwn(PERIODS, this.value("since")) ? this.value("since") : "";
    const period = select("period", [...periods, ["", "Choose times"]], preset);
    const showTimes = () => {
      Object.values(this.period()).forEach((time, index) =>
        Object.assign(times[index] ?? {}, { value: localText(time) }),
      );
      for (const each of timeFields) each.hidden = Boolean(period.value);
    };
    period.addEventListener("change", () => {
      const { since, until } = this.period();
      const chosen = { since: String(Math.floor(since)), until: String(Math.ceil(until)) };
      this.change(period.value ? { since: period.value, until: "" } : chosen);
      showTimes();
    });
    showTimes();
    const types = this.choice("type", "All types", Object.entries(EVENT_TYPES));
    const classes = this.choice("class", "Any", [
      ["person,unknown", "Person or unknown"],
      ...CLASSES.map((name) => /** @type {[string, string]} */ ([name, spoken(name)])),
    ]);
    fill(
      this.form,
      field("Camera", cameras),
      field("Type", types),
      field("Class", classes),
      field("Zone or line", this.rules),
      field("Period", period),
      ...timeFields,
    );
    repeat(this.signal, 300_000, async () => {
      const listed = await listCameras(this.signal);
      this.offer(
        cameras,
        "All cameras",
        listed.map(({ name, display_name }) => [name, display_name]),
      );
    });
  }

  search() {
    this.searching.abort();
    this.searching = new AbortController();
    const signal = AbortSignal.any([this.signal, this.searching.signal]);
    const list = new EventList(new URLSearchParams(this.query), PAGE, signal, 1000);
    const more = button("Show more", () => list.showMore(PAGE).catch((error) => list.fail(error)), {
      hidden: true,
    });
    list.changed = () => {
      more.hidden = !list.more && list.shown >= list.events.length;
      this.showTimeline(list);
    };
    fill(this.results, list.element, more);
    const box = this.value("region").split(",").map(Number);
    const valid = box.length === 4 && box.every((number) => number >= 0);
    this.drawRegion(valid ? [rectangle(/** @type {Box} */ (box), "region")] : []);
    this.region.value = this.value("region");
    this.clearRegion.disabled = !this.region.value;
    if (this.value("camera"))
      repeat(
        signal,
        5000,
        () => this.showCounts(signal),
        () => fill(this.charts),
      );
  }

  /** @param {EventList} list */
  showTimeline({ events, more }) {
    /** @type {(since: number, until: number) => string} */
    const addressOf = (since, until) => {
      const times = { since: String(Math.floor(since)), until: String(Math.ceil(until)) };
      return `#/events?${new URLSearchParams({ ...Object.fromEntries(this.query), ...times })}`;
    };
    const period = this.period();
    // An empty stretch must mean a quiet one, so the timeline starts with what is loaded.
    if (more) period.since = Math.min(events.at(-1)?.start_time ?? 0, period.until - 1);
    this.total.textContent = `${more ? "The newest " : ""}${plural(events.length, "event")}`;
    refill(this.timeline, timeline(events, period, addressOf));
  }

  /** @param {AbortSignal} signal */
  async showCounts(signal) {
    const { since, until } = this.period();
    const steps = [1, 10, 60, 300, 900, 3600, 21600, 86400, 604800];
    const step =
      steps.find((each) => (until - since) / each <= 40) ?? Math.ceil((until - since) / 40);
    const offset = new Date().getTimezoneOffset() * 60;
    const start = Math.floor((since - offset) / step) * step + offset;
    const span = `since=${start}&until=${Math.ceil(until)}&step=${step}`;
    const classes = new URLSearchParams({ class: this.value("class") });
    /** @type {Counts} */
    const counts = await get(`cameras/${this.value("camera")}/counts?${span}&${classes}`, signal);
    const [lines, zones] = [lineCharts(counts), entryCharts(counts)];
    refill(
      this.charts,
      lines.length > 0 && card("Line crossings", ...lines),
      zones.length > 0 && card("Zone entries", ...zones),
    );
  }

  showSide() {
    this.watching?.abort();
    this.watching = new AbortController();
    const signal = AbortSignal.any([this.signal, this.watching.signal]);
    const camera = this.value("camera");
    const rules = /** @type {HTMLSelectElement} */ (this.rules);
    this.offer(rules, "Any", []);
    rules.disabled = !camera;
    fill(this.charts);
    if (!camera) {
      const hint = "Choose a camera to search a part of its picture, and to see its line counts.";
      fill(this.side, card("Search by region", h("p", { class: "muted" }, hint)));
      return;
    }
    const stage = new Stage(`The picture of ${displayName(camera)}`);
    const drawRules = stage.layer();
    this.drawRegion = stage.layer();
    stage.element.classList.add("drawing");
    stage.element.addEventListener("pointerdown", (down) => this.dragRegion(stage, down));
    stage.follow(camera, () => "background.jpg?width=640", signal);
    repeat(signal, 60_000, async () => {
      /** @type {Rules} */
      const reply = await get(`cameras/${camera}/rules`, signal);
      const reporting = reply.rules.filter(({ kind }) => kind !== "ignore");
      this.offer(
        rules,
        "Any",
        reporting.map(({ name }) => [name, name]),
      );
      drawRules(reporting.flatMap((rule) => outline(rule)));
    });
    const hint = h("p", { class: "muted" }, "Drag a box on the picture to find what passed there.");
    const typed = h("div", { class: "row end" }, field("Region", this.region), this.clearRegion);
    fill(this.side, card("Search by region", stage.element, hint, typed), this.charts);
  }

  /**
   * @param {Stage} stage
   * @param {PointerEvent} down
   */
  dragRegion(stage, down) {
    const [x, y] = stage.pointOf(down);
    /** @type {Box} */
    let box = [x, y, 0, 0];
    stage.drag(
      down,
      ([toX, toY]) => {
        box = [
          Math.min(x, toX),
          Math.min(y, toY),
          fraction(Math.abs(toX - x)),
          fraction(Math.abs(toY - y)),
        ];
        this.drawRegion([rectangle(box, "region")]);
      },
      () => this.change({ region: box[2] && box[3] ? box.join() : "" }),
    );
  }
}

/** @param {Visit} visit */
export function eventsView(visit) {
  const { total, form, timeline: lanes, results, side } = new Search(visit);
  return [
    heading([], "Events", total),
    h("section", { class: "card" }, form, lanes),
    h("div", { class: "split search" }, results, side),
  ];
}
