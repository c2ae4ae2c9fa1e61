// One incident: its evidence, its events, a note, and keeping or deleting it.
import { get, hasStatus, may, request } from "./api.js";
import { button, h, icon, notice, refill } from "./dom.js";
import { displayName } from "./names.js";
import { Player } from "./player.js";
import { Latest, repeat } from "./polling.js";
import { classList, eventLength, eventTitle, incidentTitle, moment } from "./words.js";
import { plural, sentence, timeOfDay, verdictBadge } from "./words.js";
/** @import { Incident, IncidentDetail, Verdict } from "./types.js" */

/**
 * @typedef {object} Owner
 * @property {(incident: Incident) => Verdict} verdictOf
 * @property {(what: string, error: unknown) => void} failed it outlives the panel
 * @property {() => void} changed
 * @property {() => void} deleted
 */

export class IncidentPanel {
  /**
   * @param {number} id
   * @param {Incident | null} listed what a list says of it, with the moment that its filters match
   * @param {Owner} owner
   * @param {AbortSignal} signal
   */
  constructor(id, listed, owner, signal) {
    this.id = id;
    this.listed = listed;
    this.incident = listed;
    this.owner = owner;
    this.following = new Latest(signal);
    this.player = new Player(`incidents/${id}`, "vigil.review-speed", signal);
    this.title = h("div", { class: "row title" });
    this.trouble = h("div", { class: "stack", role: "alert" });
    this.note = h("input", {
      name: "note",
      class: "grow",
      placeholder: may("operator") ? "Add a note" : "No note",
      "aria-label": "Note",
      readonly: !may("operator"),
      autocomplete: "off",
    });
    this.noteIsEdited = false;
    this.note.addEventListener("input", () => (this.noteIsEdited = true));
    this.note.addEventListener("change", () => this.saveNote());
    this.note.addEventListener("keydown", ({ key }) => {
      if (key === "Enter" || key === "Escape") this.note.blur();
    });
    this.lock = button("Lock", () => this.toggleLock(), { name: "lock" });
    this.export = h("a", { class: "button" }, "Export");
    this.delete = button("Delete", () => this.remove(), { name: "delete", class: "button danger" });
    const keeping = may("operator") ? [this.lock, this.export, may("admin") && this.delete] : [];
    this.events = h("div", { class: "toggles moments" });
    this.details = h(
      "div",
      { class: "stack" },
      h("div", { class: "row" }, this.note, ...keeping),
      this.events,
    );
    this.show();
    this.follow();
  }

  follow() {
    const signal = this.following.start();
    const update = async () => {
      const askedAt = performance.now();
      /** @type {IncidentDetail} */
      const detail = await get(`incidents/${this.id}`, signal);
      this.incident = { ...detail, askedAt };
      this.show();
      this.showEvents(detail);
      this.owner.changed();
      const { event, ...opening } = (this.listed ?? detail).moment;
      const rule = detail.events.find(({ id }) => id === event)?.rule ?? null;
      await this.player.update(detail, { ...opening, rule });
      refill(this.trouble);
    };
    repeat(signal, 2000, update, (error) =>
      refill(this.trouble, !hasStatus(error, 0) && notice("bad", sentence(error))),
    );
  }

  show() {
    const { incident } = this;
    this.details.hidden = !incident;
    if (!incident) return refill(this.title, h("h2", {}, `Incident #${this.id}`));
    const { camera, start_time: start, end_time: end, locked, earlier_verdict: earlier } = incident;
    const verdict = this.owner.verdictOf(incident);
    const about = [
      moment(start),
      classList(incident.classes),
      plural(incident.event_count, "event"),
    ];
    refill(
      this.title,
      h("h2", {}, h("a", { href: `#/cameras/${camera}` }, displayName(camera))),
      h("h2", {}, incidentTitle(incident)),
      h("span", { class: "muted grow" }, about.filter(Boolean).join(" · ")),
      end === null && eventLength(incident),
      locked && h("span", { class: "badge off plain" }, icon("lock"), "Locked"),
      verdict && verdictBadge(verdict),
      !verdict && earlier && h("span", { class: "badge warn" }, `More since marked ${earlier}`),
    );
    if (!this.noteIsEdited) this.note.value = incident.note;
    this.lock.textContent = locked ? "Unlock" : "Lock";
    this.lock.title = "A locked incident is kept whatever its age";
    this.delete.disabled = locked || end === null;
  }

  /** @param {IncidentDetail} detail */
  showEvents({ camera, events, clip_spans: spans }) {
    const [first, last] = [spans[0], spans.at(-1)];
    this.export.hidden = !first;
    if (first && last) {
      const period = `since=${Math.floor(first.time)}&until=${Math.ceil(last.time + last.duration_s)}`;
      this.export.href = `#/cameras/${camera}/export?${period}`;
    }
    const buttons = events.map((event) => {
      const { moment: { time, object }, rule, type } = event; // prettier-ignore
      const text = [timeOfDay(time), eventTitle(event), rule].filter(Boolean).join(" · ");
      const click = () => this.player.goTo({ time, object, rule });
      return h("button", { class: `chip ${type}`, click }, text);
    });
    refill(this.events, ...buttons);
  }

  /**
   * @param {string} what
   * @param {import("./api.js").Options} options
   */
  async write(what, options) {
    try {
      await request(`incidents/${this.id}`, options);
      return true;
    } catch (error) {
      this.owner.failed(what, error);
      return false;
    }
  }

  async saveNote() {
    const note = this.note.value;
    if (!(await this.write(`save the note “${note}”`, { method: "PUT", body: { note } }))) return;
    if (this.incident) this.incident = { ...this.incident, note };
    this.noteIsEdited = note !== this.note.value;
    this.follow();
  }

  async toggleLock() {
    const locked = !this.incident?.locked;
    await this.write(`${locked ? "lock" : "unlock"} it`, { method: "PUT", body: { locked } });
    this.follow();
  }

  async remove() {
    if (!confirm("Delete this incident with its events, pictures and video?")) return;
    this.following.stop();
    if (await this.write("delete it", { method: "DELETE" })) this.owner.deleted();
    else this.follow();
  }
}
