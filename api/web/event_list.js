// The events that match a query, newest first and kept current.
import { get, mediaAddress } from "./api.js";
import { arrange, h, icon, notice, refill } from "./dom.js";
import { displayName } from "./names.js";
import { followEvents, repeat } from "./polling.js";
import { classList, eventLength, eventTitle, moment, sentence } from "./words.js";
/** @import { VigilEvent } from "./types.js" */

class Row {
  /** @param {VigilEvent} event */
  constructor({ id, type }) {
    this.thumbnail = h(
      "div",
      { class: "thumbnail" },
      icon(type === "offline" ? "warning" : "camera"),
    );
    this.text = h("div", { class: "text" });
    this.element = h(
      "a",
      { class: `event ${type}`, href: `#/events/${id}` },
      this.thumbnail,
      this.text,
    );
    this.pictured = "";
  }

  /** @param {VigilEvent} event */
  update(event) {
    // The best picture may be replaced until the event ends.
    const pictured = event.has_snapshot ? `until ${event.end_time}` : "";
    if (pictured && pictured !== this.pictured) {
      const src = `${mediaAddress(`events/${event.id}/snapshot.jpg`)}&t=${event.end_time}`;
      const image = h("img", { src, alt: "" });
      image.addEventListener("load", () => this.thumbnail.replaceChildren(image));
      image.addEventListener("error", () => (this.pictured = ""));
    }
    this.pictured = pictured;
    const where = [displayName(event.camera), event.rule, classList(event.classes)];
    refill(
      this.text,
      h("strong", {}, eventTitle(event)),
      h("span", { class: "length" }, eventLength(event)),
      h("span", { class: "where" }, where.filter(Boolean).join(" · ")),
      h("span", { class: "when" }, moment(event.start_time)),
    );
    return this.element;
  }
}

export class EventList {
  /**
   * @param {URLSearchParams} query for /events
   * @param {number} shown how many rows at first
   * @param {AbortSignal} signal
   * @param {number} [loaded] how many events to fetch at a time
   */
  constructor(query, shown, signal, loaded = shown) {
    this.query = query;
    this.shown = shown;
    this.loaded = loaded;
    this.signal = signal;
    /** @type {VigilEvent[]} */
    this.events = [];
    /** Whether older ones match too. */
    this.more = false;
    /** @type {Map<number, Row>} */
    this.rows = new Map();
    this.list = h("div", { class: "events" });
    this.note = h("div");
    this.element = h("div", {}, this.list, this.note);
    this.changed = () => {};

    // The stream cannot filter by time or region, so it only says when to ask again.
    let due = 0;
    const subject = [...query].filter(([name]) => ["camera", "type", "rule"].includes(name));
    followEvents(String(new URLSearchParams(subject)), signal, (event) => {
      this.events = this.events.map((known) => (known.id === event.id ? event : known));
      due = 0;
    });
    const refresh = async () => {
      if (performance.now() < due) return;
      due = performance.now() + 5000;
      await this.loadNewest();
    };
    repeat(signal, 400, refresh, (error) => this.fail(error));
  }

  /**
   * @param {string} paging
   * @returns {Promise<{ events: VigilEvent[], more: boolean }>}
   */
  page(paging) {
    return get(`events?${this.query}&${paging}`, this.signal);
  }

  async loadNewest() {
    const limit = this.events.length ? Math.min(this.loaded, 100) : this.loaded;
    const { events, more } = await this.page(`limit=${limit}`);
    const oldest = events.at(-1)?.id ?? 0;
    const joins = more && this.events.some(({ id }) => id >= oldest);
    const all = [...events, ...(joins ? this.events.filter(({ id }) => id < oldest) : [])];
    // A page that stays open for days must not grow without end.
    this.events = all.slice(0, Math.max(this.loaded, this.shown));
    this.more = (joins ? this.more : more) || this.events.length < all.length;
    this.show();
  }

  /** @param {number} count */
  async showMore(count) {
    this.shown += count;
    if (this.more && this.shown > this.events.length) {
      const before = this.events.at(-1)?.id ?? 0;
      const { events, more } = await this.page(`limit=${count}&before_id=${before}`);
      this.events = [...this.events.filter(({ id }) => id >= before), ...events];
      this.more = more;
    }
    this.show();
  }

  show() {
    const visible = this.events.slice(0, this.shown);
    this.rows = new Map(
      visible.map((event) => [event.id, this.rows.get(event.id) ?? new Row(event)]),
    );
    arrange(
      this.list,
      visible.flatMap((event) => this.rows.get(event.id)?.update(event) ?? []),
    );
    refill(
      this.note,
      !visible.length &&
        h("p", { class: "muted" }, "No events. New ones appear here by themselves."),
    );
    this.changed();
  }

  /** @param {unknown} error */
  fail(error) {
    if (!this.events.length) refill(this.note, notice("bad", sentence(error)));
  }
}
