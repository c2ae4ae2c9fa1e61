// Searching single events, with a camera's counts.
import { get } from "./api.js";
import { SLOTS, entryCharts, lineCharts, timeline } from "./charts.js";
import { card, fill, h, heading, refill } from "./dom.js";
import { eventList } from "./event_list.js";
import { FILTER_LABELS, Filters } from "./filters.js";
import { knownCamera } from "./names.js";
import { Latest, repeat } from "./polling.js";
import { RegionSearch } from "./region.js";
import { EVENT_TYPES, plural } from "./words.js";
/** @import { Counts, EventSummary, Visit } from "./types.js" */

/** The seconds that a bar of a chart may stand for. */
const STEPS = [1, 10, 60, 300, 900, 3600, 21600, 86400, 604800];
const MAX_BARS = 40;

class Search {
  /** @param {Visit} visit */
  constructor({ query, signal }) {
    this.searching = new Latest(signal);
    this.watching = new Latest(signal);
    this.total = h("span", { class: "muted grow current total" });
    this.timeline = h("div", { class: "stack" });
    this.results = h("div", { class: "stack" });
    this.side = h("div", { class: "stack" });
    this.charts = h("div", { class: "stack" });
    /** @type {RegionSearch | null} */
    this.region = null;
    this.filters = new Filters(Object.keys(FILTER_LABELS), query, signal, () => this.search(0));
    this.search(Math.max(Math.floor(Number(query.get("shown"))) || 0, 0));
  }

  /** @param {number} shown */
  search(shown) {
    const signal = this.searching.start();
    this.forget();
    this.showSide();
    fill(this.results, eventList(this.filters.query, shown, signal, true));
    repeat(
      signal,
      3000,
      () => this.summarise(signal),
      () => this.forget(),
    );
  }

  /** Figures of another search, or of a while ago, would pass for this one's. */
  forget() {
    for (const part of [this.total, this.timeline, this.charts]) fill(part);
  }

  /** @param {AbortSignal} signal */
  async summarise(signal) {
    const { filters } = this;
    /** @type {EventSummary} */
    const summary = await get(`events/summary?${filters.query}&buckets=${SLOTS}`, signal);
    filters.learn(summary);
    this.region?.showRules();
    this.total.textContent = plural(summary.total, "event");
    const lanes = Object.entries(EVENT_TYPES).flatMap(([kind, label]) => {
      const counts = summary.types[kind];
      return counts ? [{ kind, label, counts }] : [];
    });
    refill(
      this.timeline,
      timeline(summary, lanes, "event", (period) => `#/events?${filters.with(period)}`),
    );
    if (knownCamera(filters.camera)) await this.showCounts(summary, signal);
  }

  /**
   * The bars start where the period does, however odd that time is, so their sum is the period's.
   * @param {{ since: number, until: number }} period
   * @param {AbortSignal} signal
   */
  async showCounts({ since, until }, signal) {
    const least = (until - since) / MAX_BARS;
    const step = STEPS.find((each) => each >= least) ?? Math.ceil(least);
    const query = new URLSearchParams({ class: this.filters.value("class") });
    const span = `since=${since}&until=${until}&step=${step}`;
    /** @type {Counts} */
    const counts = await get(`cameras/${this.filters.camera}/counts?${span}&${query}`, signal);
    const [lines, zones] = [lineCharts(counts), entryCharts(counts)];
    refill(
      this.charts,
      lines.length > 0 && card("Line crossings", ...lines),
      zones.length > 0 && card("Zone entries", ...zones),
    );
  }

  showSide() {
    const { camera } = this.filters;
    if (camera !== this.region?.camera) {
      const signal = this.watching.start();
      this.region = camera ? new RegionSearch(this.filters, signal) : null;
      const hint = "Choose a camera to search a part of its picture, and to see its line counts.";
      const without = card("Search by region", h("p", { class: "muted" }, hint));
      fill(this.side, this.region?.element ?? without, this.charts);
    }
    this.region?.show();
  }
}

/** @param {Visit} visit */
export function eventsView(visit) {
  const { total, filters, timeline: lanes, results, side } = new Search(visit);
  return [
    heading([], "Events", total),
    h("section", { class: "card" }, filters.element, lanes, filters.elsewhere),
    h("div", { class: "split search" }, results, side),
  ];
}
