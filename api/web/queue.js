// The incidents under review, oldest first, and which of them are ticked.
import { button, h } from "./dom.js";
import { Row, Rows, fetchList } from "./listing.js";
import { displayName } from "./names.js";
import { classList, eventLength, incidentTitle, mainType, moment, verdictBadge } from "./words.js";
/** @import { Incident } from "./types.js" */
/** @import { Verdicts } from "./verdicts.js" */

const PAGE = 100;

class IncidentRow extends Row {
  /** @param {AbortSignal} signal */
  constructor(signal) {
    super(signal);
    this.box = h("input", { type: "checkbox", "aria-label": "Select" });
    this.element = h("div", { class: "incident" }, this.box, this.link);
  }
}

export class Queue {
  /**
   * @param {Verdicts} verdicts
   * @param {AbortSignal} signal
   * @param {{ open: (incident: Incident) => void, changed: () => void, reload: () => void }} owner
   */
  constructor(verdicts, signal, owner) {
    this.verdicts = verdicts;
    this.signal = signal;
    this.owner = owner;
    this.query = new URLSearchParams();
    /** @type {Incident[]} */
    this.loaded = [];
    this.wanted = PAGE;
    this.hasMore = false;
    /** @type {Map<number, Incident>} as they were when they were ticked */
    this.selected = new Map();
    this.lastTicked = 0;
    this.rows = new Rows(() => new IncidentRow(signal));
    this.more = button("Show more", () => this.loadMore(), { hidden: true });
    this.element = h("div", { class: "queue stack" }, this.rows.element, this.more);
  }

  /** @param {URLSearchParams} query for /incidents */
  reset(query) {
    this.query = new URLSearchParams([...query, ["order", "oldest"]]);
    Object.assign(this, { loaded: [], wanted: PAGE, hasMore: false });
    this.selected.clear();
  }

  /**
   * @param {number} count
   * @param {AbortSignal} signal
   */
  async fetch(count, signal) {
    const askedAt = performance.now();
    /** @type {{ items: Incident[], more: boolean }} */
    const { items, more } = await fetchList("incidents", this.query, count, signal);
    return { items: items.map((incident) => ({ ...incident, askedAt })), more };
  }

  /** @param {AbortSignal} signal */
  async load(signal) {
    ({ items: this.loaded, more: this.hasMore } = await this.fetch(this.wanted, signal));
  }

  loadMore() {
    this.wanted = this.loaded.length + PAGE;
    this.owner.reload();
  }

  /** @param {Incident} incident */
  belongs(incident) {
    const wanted = this.query.get("verdict");
    return !wanted || wanted === (this.verdicts.of(incident) ?? "none");
  }

  get incidents() {
    return this.loaded.filter((incident) => this.belongs(incident));
  }

  /** @param {number} id */
  after(id) {
    const later = this.incidents.filter((incident) => incident.id > id);
    if (this.hasMore && later.length < 10) this.loadMore();
    return later[0];
  }

  /** @param {number} id */
  before(id) {
    return this.incidents.findLast((incident) => incident.id < id);
  }

  /**
   * @param {Incident} incident
   * @param {boolean} [range] also those between it and the one ticked before
   */
  tick(incident, range) {
    const { id } = incident;
    const ticked = !this.selected.has(id);
    const from = (range && this.lastTicked) || id;
    const between = this.incidents.filter((each) => (each.id - from) * (each.id - id) < 0);
    for (const each of [...between, incident])
      if (ticked) this.selected.set(each.id, each);
      else this.selected.delete(each.id);
    this.lastTicked = id;
    this.owner.changed();
  }

  /** Also those that are not listed yet. */
  async selectAll() {
    const { query } = this;
    const { items } = this.hasMore
      ? await this.fetch(Infinity, this.signal)
      : { items: this.loaded };
    if (query !== this.query) return;
    for (const each of items) if (this.belongs(each)) this.selected.set(each.id, each);
    this.owner.changed();
  }

  /** @param {number} [current] the id of the open incident */
  show(current) {
    this.more.hidden = !this.hasMore;
    this.rows.show(this.incidents, (row, incident) => {
      const { id, camera, classes, rules } = incident;
      const verdict = this.verdicts.of(incident);
      row.element.ariaCurrent = id === current ? "true" : null;
      row.box.checked = this.selected.has(id);
      row.box.onclick = (click) => this.tick(incident, click.shiftKey);
      row.link.href = `#/review?verdict=all&incident=${id}`;
      row.link.onclick = (click) => {
        if (click.ctrlKey || click.metaKey) return;
        click.preventDefault();
        this.owner.open(incident);
      };
      row.describe("incidents", incident, {
        type: mainType(incident),
        title: incidentTitle(incident),
        aside: verdict ? verdictBadge(verdict) : eventLength(incident),
        where: [displayName(camera), ...rules, classList(classes), incident.locked && "Locked"],
        when: moment(incident.start_time),
      });
    });
  }

  /**
   * Scrolls the list, and never the page, to a row.
   * @param {number} id
   */
  reveal(id) {
    const row = this.rows.rows.get(id)?.element;
    if (!row) return;
    const { scrollTop, clientHeight } = this.element;
    const least = row.offsetTop + 2 * row.offsetHeight - clientHeight;
    this.element.scrollTop = Math.min(Math.max(scrollTop, least), row.offsetTop);
  }
}
