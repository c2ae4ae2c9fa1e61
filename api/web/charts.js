// The timeline of a period and the chart of line counts.
import { h } from "./dom.js";
import { moment, plural, spoken, timeAxis } from "./words.js";
/** @import { Counts, Summary } from "./types.js" */

export const SLOTS = 72;

/**
 * Lanes of marks, each of which links to its stretch of time.
 * @param {Summary} summary
 * @param {{ kind: string, label: string, counts: number[], filters?: object }[]} lanes
 * @param {string} noun what is counted
 * @param {(filters: Record<string, string>) => string} addressOf
 */
export function timeline({ since, until, step }, lanes, noun, addressOf) {
  const rows = lanes.flatMap(({ kind, label, counts, filters }) => {
    const most = Math.max(...counts);
    const marks = counts.map((count, slot) => {
      if (!count) return h("span");
      const start = since + slot * step;
      const period = { since: `${Math.floor(start)}`, until: `${Math.ceil(start + step)}` };
      const href = addressOf({ ...filters, ...period });
      const title = `${plural(count, noun)} from ${moment(start)}`;
      const mark = h("a", { href, title, "aria-label": title, tabindex: -1 });
      mark.style.opacity = String(0.45 + (0.55 * count) / most);
      return mark;
    });
    return [h("span", {}, label), h("div", { class: `lane ${kind}` }, ...marks)];
  });
  const blank = rows.length ? [] : [h("span", {}, `No ${noun}s`), h("div", { class: "lane" })];
  return h("div", { class: "timeline" }, ...rows, ...blank, h("span"), timeAxis(since, until, 5));
}

/**
 * Stacked bars.
 * @param {string} name
 * @param {Counts} counts
 * @param {string} noun what is counted
 * @param {Record<string, number[]>} series
 * @param {Record<string, string>} [names] of the series
 */
function barChart(name, { since, until, times }, noun, series, names) {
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
      `${names?.[key] ?? spoken(key)} `,
      h("strong", {}, total.toLocaleString()),
    );
  });
  return h(
    "figure",
    { class: "chart" },
    h("figcaption", {}, h("strong", { class: "grow" }, name), ...legend),
    h("div", { class: "bars", "data-most": most.toLocaleString() }, ...columns),
    timeAxis(since, until, 3),
  );
}

/** @param {Counts} counts */
export function lineCharts(counts) {
  return Object.entries(counts.lines).map(([name, { left_to_right, right_to_left, names }]) =>
    barChart(name, counts, "crossing", { left_to_right, right_to_left }, names),
  );
}

/** @param {Counts} counts */
export function entryCharts(counts) {
  return Object.entries(counts.zones)
    .filter(([, zone]) => zone.total_entries > 0)
    .map(([name, { entries }]) => barChart(name, counts, "object", { entries }));
}
