// The timeline of events and the chart of line counts.
import { h } from "./dom.js";
import { EVENT_TYPES, moment, plural, spoken, timeAxis } from "./words.js";
/** @import { Counts, VigilEvent } from "./types.js" */

const SLOTS = 72;

/**
 * A lane for each type of event. A mark links to its stretch of time, or to its only event.
 * @param {VigilEvent[]} events
 * @param {{ since: number, until: number }} period
 * @param {(since: number, until: number) => string} addressOf
 */
export function timeline(events, { since, until }, addressOf) {
  const step = (until - since) / SLOTS;
  /** @param {number} time */
  const slotOf = (time) => Math.min(Math.max(Math.floor((time - since) / step), 0), SLOTS - 1);
  const lanes = Object.entries(EVENT_TYPES).flatMap(([type, name]) => {
    /** @type {VigilEvent[][]} */
    const slots = Array.from({ length: SLOTS }, () => []);
    for (const event of events.filter((each) => each.type === type))
      for (let slot = slotOf(event.start_time); slot <= slotOf(event.end_time ?? until); slot++)
        slots[slot]?.push(event);
    const most = Math.max(...slots.map(({ length }) => length));
    const marks = slots.map((inside, slot) => {
      if (!inside.length) return h("span");
      const start = since + slot * step;
      const href =
        inside.length === 1 ? `#/events/${inside[0]?.id}` : addressOf(start, start + step);
      const title = `${plural(inside.length, "event")} from ${moment(start)}`;
      const mark = h("a", { href, title, "aria-label": title, tabindex: -1 });
      mark.style.opacity = String(0.45 + (0.55 * inside.length) / most);
      return mark;
    });
    return most ? [h("span", {}, name), h("div", { class: `lane ${type}` }, ...marks)] : [];
  });
  const blank = lanes.length ? [] : [h("span", {}, "No events"), h("div", { class: "lane" })];
  return h("div", { class: "timeline" }, ...lanes, ...blank, h("span"), timeAxis(since, until, 5));
}

/**
 * Stacked bars.
 * @param {string} name
 * @param {Counts} counts
 * @param {string} noun what is counted
 * @param {Record<string, number[]>} series
 */
function barChart(name, { times, step }, noun, series) {
  const since = times[0] ?? 0;
  const parts = Object.entries(series);
  const sums = times.map((_, index) =>
    parts.reduce((sum, [, part]) => sum + (part[index] ?? 0), 0),
  );
  const most = Math.max(1, ...sums);
  const columns = times.map((time, index) => {
    const bars = parts.map(([key, part]) => {
      const bar = h("span", { class: key });
      bar.style.height = `${(100 * (part[index] ?? 0)) / most}%`;
      return bar;
    });
    return h("div", { title: `${plural(sums[index] ?? 0, noun)} from ${moment(time)}` }, ...bars);
  });
  const legend = parts.map(([key, part]) => {
    const total = part.reduce((sum, count) => sum + count, 0);
    return h(
      "span",
      { class: `key ${key}` },
      `${spoken(key)} `,
      h("strong", {}, total.toLocaleString()),
    );
  });
  return h(
    "figure",
    { class: "chart" },
    h("figcaption", {}, h("strong", { class: "grow" }, name), ...legend),
    h("div", { class: "bars", "data-most": most.toLocaleString() }, ...columns),
    timeAxis(since, since + step * times.length, 3),
  );
}

/** @param {Counts} counts */
export function lineCharts(counts) {
  return Object.entries(counts.lines).map(([name, { left_to_right, right_to_left }]) =>
    barChart(name, counts, "crossing", { left_to_right, right_to_left }),
  );
}

/** @param {Counts} counts */
export function entryCharts(counts) {
  return Object.entries(counts.zones)
    .filter(([, zone]) => zone.total_entries > 0)
    .map(([name, { entries }]) => barChart(name, counts, "object", { entries }));
}
