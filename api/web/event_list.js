// The events that match a query, newest first and kept current.
import { button, h, keepInAddress, notice, refill } from "./dom.js";
import { FILTER_LABELS } from "./filters.js";
import { Row, Rows, fetchList } from "./listing.js";
import { displayName } from "./names.js";
import { Latest, repeat } from "./polling.js";
import { classList, eventLength, eventTitle, labelled, moment } from "./words.js";
/** @import { VigilEvent } from "./types.js" */

const PAGE = 24;

/**
 * @param {Row} row
 * @param {VigilEvent} event
 * @param {string | null} region
 */
function describe(row, event, region) {
  // Only the search knows when, and by whom, its region was touched.
  const { time, object } = event.moment;
  const hit = region && new URLSearchParams({ region, time: `${time}`, object: `${object}` });
  row.link.href = `#/events/${event.id}${hit ? `?${hit}` : ""}`;
  row.describe("events", event, {
    type: event.type,
    title: eventTitle(event),
    aside: eventLength(event),
    where: [displayName(event.camera), event.rule, classList(event.classes)],
    when: moment(event.start_time),
  });
}

/**
 * @param {URLSearchParams} query for /events
 * @param {number} shown how many rows; 0 for one page
 * @param {AbortSignal} signal
 * @param {boolean} [paged] offers more rows, and keeps their number in the address
 */
export function eventList(query, shown, signal, paged = false) {
  const rows = new Rows(() => new Row(signal));
  const note = h("div");
  const loading = new Latest(signal);
  const more = button("Show more", showMore, { hidden: true });
  shown ||= PAGE;

  function showMore() {
    shown += PAGE;
    keepInAddress({ shown: String(shown) });
    follow();
  }

  function follow() {
    const current = loading.start();
    const load = async () => {
      /** @type {{ items: VigilEvent[], more: boolean }} */
      const list = await fetchList("events", query, shown, current);
      rows.show(list.items, (row, event) => describe(row, event, query.get("region")));
      more.hidden = !paged || !list.more;
      refill(note, !list.items.length && h("p", { class: "muted" }, "No events."));
    };
    repeat(current, 2000, load, (error) =>
      refill(note, notice("bad", labelled(error, FILTER_LABELS))),
    );
  }
  follow();
  return h("div", { class: "stack" }, note, rows.element, more);
}
