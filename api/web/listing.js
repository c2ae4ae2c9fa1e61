// Long lists that are kept current: fetching their pages, and their rows.
import { get, request } from "./api.js";
import { arrange, fill, h, icon } from "./dom.js";
import { untilAnswered } from "./polling.js";
/** @import { Child } from "./dom.js" */

export const MAX_PAGE = 1000;

/**
 * The first `count` of a list. Asking for all of them each time leaves nothing old in it.
 * @template {{ id: number }} T
 * @param {string} route
 * @param {URLSearchParams} query
 * @param {number} count
 * @param {AbortSignal} signal
 * @param {string} [key] of the list in the reply
 * @returns {Promise<{ items: T[], more: boolean }>}
 */
export async function fetchList(route, query, count, signal, key = route) {
  const page = new URLSearchParams(query);
  /** @type {T[]} */
  const items = [];
  for (;;) {
    page.set("limit", String(Math.min(count - items.length, MAX_PAGE)));
    /** @type {Record<string, T[]> & { more: boolean }} */
    const reply = await get(`${route}?${page}`, signal);
    items.push(...(reply[key] ?? []));
    if (!reply.more || items.length >= count) return { items, more: reply.more };
    page.set(page.get("order") === "oldest" ? "after_id" : "before_id", String(items.at(-1)?.id));
  }
}

/** A stored picture, fetched when it comes into view. */
export class Thumbnail {
  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.signal = signal;
    this.element = h("div", { class: "thumbnail" }, icon("camera"));
    this.path = "";
    this.observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && this.load(this.path),
      { rootMargin: "200px" },
    );
  }

  /** @param {string} path */
  show(path) {
    if (path !== this.path) this.observer.observe(this.element);
    this.path = path;
  }

  /** @param {string} path */
  load(path) {
    this.observer.disconnect();
    const { signal } = this;
    const fetchIt = async () => {
      if (!this.element.isConnected) return;
      const file = await (await request(path, { signal, priority: "low" })).blob();
      const image = h("img", { src: URL.createObjectURL(file), alt: "" });
      image.addEventListener("load", () => URL.revokeObjectURL(image.src));
      if (path === this.path) this.element.replaceChildren(image);
    };
    untilAnswered(signal, fetchIt);
  }
}

/** A picture and three lines, for an event or an incident. */
export class Row {
  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.thumbnail = new Thumbnail(signal);
    this.text = h("div", { class: "text" });
    this.link = h("a", { class: "event" }, this.thumbnail.element, this.text);
    /** @type {HTMLElement} */
    this.element = this.link;
    this.shown = "";
  }

  /**
   * @param {string} route events or incidents
   * @param {{ id: number, has_snapshot: boolean, end_time: number | null }} subject
   * @param {{ type: string, title: string, aside: Child, where: unknown[], when: string }} words
   */
  describe(route, { id, has_snapshot, end_time }, { type, title, aside, where, when }) {
    // The best picture may be replaced until the end.
    if (has_snapshot) this.thumbnail.show(`${route}/${id}/snapshot.jpg?width=480&t=${end_time}`);
    // Every key press of a review goes over all rows.
    const asideText = aside instanceof Node ? aside.textContent : aside;
    const shown = JSON.stringify([type, title, asideText, where, when]);
    if (shown === this.shown) return;
    this.shown = shown;
    fill(
      this.text,
      h("strong", { class: type }, title),
      h("span", { class: "length" }, aside),
      h("span", { class: "where" }, where.filter(Boolean).join(" · ")),
      h("span", { class: "when" }, when),
    );
  }
}

/**
 * Rows by id, so that a refresh keeps their pictures and the focus.
 * @template {Row} R
 */
export class Rows {
  /** @param {() => R} create */
  constructor(create) {
    this.create = create;
    /** @type {Map<number, R>} */
    this.rows = new Map();
    this.element = h("div", { class: "events" });
  }

  /**
   * @template {{ id: number }} T
   * @param {T[]} items
   * @param {(row: R, item: T) => void} update
   */
  show(items, update) {
    const before = this.rows;
    this.rows = new Map();
    for (const item of items) {
      const row = before.get(item.id) ?? this.create();
      this.rows.set(item.id, row);
      update(row, item);
    }
    arrange(
      this.element,
      [...this.rows.values()].map((row) => row.element),
    );
  }
}
