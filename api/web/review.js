// Going through incidents: one key marks the open one and opens the next.
import { get, may } from "./api.js";
import { SLOTS, timeline } from "./charts.js";
import { button, chips, fill, h, heading, icon, keepInAddress, notice, refill } from "./dom.js";
import { FILTER_LABELS, Filters } from "./filters.js";
import { IncidentPanel } from "./incident.js";
import { Latest, repeat } from "./polling.js";
import { Queue } from "./queue.js";
import { SuggestionLinks } from "./suggestions.js";
import { Verdicts } from "./verdicts.js";
import { labelled, plural, sentence } from "./words.js";
/** @import { Incident, IncidentSummary, Verdict, Visit } from "./types.js" */

const FILTERS = Object.keys(FILTER_LABELS).filter((name) => name !== "region");
const VERDICTS = { none: "Unreviewed", real: "Real", false: "False" };

/**
 * @param {string} label
 * @param {string} key
 * @param {() => unknown} click
 */
function keyButton(label, key, click) {
  const name = label.toLowerCase();
  return h("button", { class: "button", name, click }, label, h("kbd", {}, key));
}

class Review {
  /** @param {Visit} visit */
  constructor({ query, signal }) {
    const wanted = query.get("verdict") ?? "";
    /** A key of VERDICTS, or "all". */
    this.verdict = wanted === "all" || Object.hasOwn(VERDICTS, wanted) ? wanted : "none";
    this.loading = new Latest(signal);
    this.watching = new Latest(signal);
    /** @type {IncidentPanel | null} */
    this.panel = null;
    this.isLoaded = false;
    this.verdicts = new Verdicts((error) => {
      if (error) this.failed("save the verdict", error);
      this.reload();
    });
    this.queue = new Queue(this.verdicts, signal, {
      open: (incident) => {
        this.open(incident);
        this.desk.scrollIntoView({ block: "nearest" });
      },
      changed: () => this.show(),
      reload: () => this.reload(),
    });
    this.filters = new Filters(FILTERS, query, signal, () => this.search(0));
    this.suggestions = new SuggestionLinks(signal);
    this.total = h("span", { class: "muted grow current total" });
    this.chosen = h("span", { class: "muted" });
    this.timeline = h("div", { class: "stack" });
    this.trouble = h("div", { role: "alert" });
    this.refusal = h("div", { role: "alert" });
    this.older = h("div", { class: "stack" });
    this.selection = h("div", { class: "row selection" });
    this.buttons = {
      previous: keyButton("Previous", "←", () => this.step(-1)),
      real: keyButton("Real", "R", () => this.mark("real")),
      false: keyButton("False", "F", () => this.mark("false")),
      undo: keyButton("Undo", "U", () => this.undo()),
      next: keyButton("Next", "→", () => this.step(1)),
    };
    this.evidence = h("div", { class: "stack" });
    this.details = h("div", { class: "stack" });
    const actions = h("div", { class: "row verdicts" }, ...Object.values(this.buttons));
    this.desk = h("div", { class: "stack desk" }, this.evidence, actions, this.details);
    addEventListener("keydown", (event) => this.press(event), { signal });
    this.search(Number(query.get("incident")) || 0);
  }

  /** @param {number} id of the incident to open; 0 for the first */
  search(id) {
    this.isLoaded = false;
    this.queue.reset(this.filters.with(this.verdict === "all" ? {} : { verdict: this.verdict }));
    this.forget();
    this.open(undefined, id);
    if (this.filters.camera) this.suggestions.check(this.filters.camera);
    this.reload();
  }

  forget() {
    for (const part of [this.total, this.timeline, this.older]) fill(part);
  }

  reload() {
    const signal = this.loading.start();
    const load = async () => {
      await this.queue.load(signal);
      this.isLoaded = true;
      const [first] = this.queue.incidents;
      if (first && !this.panel) this.open(first);
      else this.show();
      await this.summarise(signal);
      refill(this.refusal);
    };
    repeat(signal, 3000, load, (error) => {
      this.forget();
      refill(this.refusal, notice("bad", labelled(error, FILTER_LABELS)));
    });
  }

  /** @param {AbortSignal} signal */
  async summarise(signal) {
    const { filters } = this;
    /** @type {IncidentSummary} */
    const summary = await get(`incidents/summary?${filters.query}&buckets=${SLOTS}`, signal);
    filters.learn(summary);
    const { total, unreviewed, since } = summary;
    this.total.textContent = `${unreviewed.toLocaleString()} of ${plural(total, "incident")} to review`;
    const lanes = Object.entries(VERDICTS).map(([verdict, label]) => ({
      kind: `verdict-${verdict}`,
      label,
      counts: summary[/** @type {keyof VERDICTS} */ (verdict)],
      filters: { verdict },
    }));
    refill(
      this.timeline,
      timeline(summary, lanes, "incident", (more) => `#/review?${filters.with(more)}`),
    );

    // After a weekend, an empty list of the last day must not pass for nothing left to do.
    if (this.verdict !== "none" || filters.value("until")) return;
    const earlier = filters.with({ since: "", until: String(since), verdict: "none" });
    /** @type {{ incidents: Incident[] }} */
    const { incidents } = await get(`incidents?${earlier}&order=oldest&limit=1`, signal);
    const oldest = incidents.find(({ end_time }) => (end_time ?? Infinity) < since);
    const href =
      oldest && `#/review?${filters.with({ since: `${Math.floor(oldest.start_time)}` })}`;
    const text = "Older incidents are unreviewed too. ";
    refill(this.older, href && notice("warn", text, h("a", { href }, "Include them")));
  }

  /**
   * @param {string} what
   * @param {unknown} error
   */
  failed(what, error) {
    fill(this.trouble, notice("bad", `Could not ${what}. ${sentence(error)}`));
  }

  /**
   * @param {Incident | undefined} incident
   * @param {number} [id] where no more is known of it
   */
  open(incident, id = incident?.id ?? 0) {
    const signal = this.watching.start();
    const owner = {
      verdictOf: (/** @type {Incident} */ each) => this.verdicts.of(each),
      failed: this.failed.bind(this),
      changed: () => this.showButtons(),
      deleted: () => {
        this.queue.loaded = this.queue.loaded.filter((each) => each.id !== id);
        if (this.panel?.id === id) this.moveOn();
        this.reload();
      },
    };
    const panel = id ? new IncidentPanel(id, incident ?? null, owner, signal) : null;
    this.panel = panel;
    fill(this.evidence, panel?.title, panel?.trouble, panel?.player.element);
    fill(this.details, panel?.details);
    keepInAddress({ incident: id ? String(id) : "" });
    this.show();
    this.queue.reveal(id);
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const id = this.panel?.id ?? 0;
    const other = direction > 0 ? this.queue.after(id) : this.queue.before(id);
    if (other) this.open(other);
  }

  /** To the next incident, and from the last one back to any that were skipped. */
  moveOn() {
    this.open(this.queue.after(this.panel?.id ?? 0) ?? this.queue.incidents[0]);
  }

  /**
   * The ticked incidents, or without any the open one.
   * @param {Verdict} verdict
   */
  mark(verdict) {
    const open = this.panel?.incident;
    const { selected } = this.queue;
    const incidents = selected.size ? [...selected.values()] : open ? [open] : [];
    if (!incidents.length || !may("operator")) return;
    selected.clear();
    fill(this.trouble);
    this.verdicts.give(incidents, verdict);
    if (verdict === "false") for (const { camera } of incidents) this.suggestions.check(camera);
    const isDone = open && incidents.some(({ id }) => id === open.id);
    if (isDone && (!this.queue.belongs(open) || this.queue.after(open.id))) this.moveOn();
    else this.show();
  }

  undo() {
    const [first] = this.verdicts.undo();
    if (first) this.open(first);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { panel, queue } = this;
    /** @type {Record<string, () => unknown>} */
    const keys = {
      r: () => this.mark("real"),
      f: () => this.mark("false"),
      u: () => this.undo(),
      arrowleft: () => this.step(-1),
      arrowright: () => this.step(1),
      x: () => may("operator") && panel?.incident && queue.tick(panel.incident),
      l: () => may("operator") && panel?.toggleLock(),
      n: () => panel?.note.focus(),
      m: () => panel?.player.replay(),
      s: () => panel?.player.nextSpeed(),
      " ": () => panel?.player.togglePause(),
    };
    const key = event.key.toLowerCase();
    // A control keeps the keys that it has a use for.
    const typing = "select, input:not([type=checkbox], [type=radio])";
    const users = key === " " ? `${typing}, input, button, summary, video` : typing;
    const taken = event.target instanceof Element && event.target.matches(users);
    if (taken || event.ctrlKey || event.metaKey || event.altKey || !keys[key]) return;
    event.preventDefault();
    // A key that is held down must not mark what nobody has seen.
    if (!event.repeat || key.startsWith("arrow")) keys[key]();
  }

  show() {
    const { queue, panel } = this;
    panel?.show();
    queue.show(panel?.id);
    this.showButtons();
    this.chosen.textContent = this.filters.description();
    const count = queue.selected.size;
    const selectAll = () => queue.selectAll().catch((error) => this.failed("select them", error));
    const selectNone = () => {
      queue.selected.clear();
      this.show();
    };
    refill(
      this.selection,
      h("span", { class: "muted grow" }, count ? `${count} selected` : "Oldest first"),
      count > 0 && button("Real", () => this.mark("real"), { name: "all-real" }),
      count > 0 && button("False", () => this.mark("false"), { name: "all-false" }),
      count ? button("None", selectNone) : button("Select all", selectAll, { name: "select-all" }),
    );
    this.selection.hidden = !may("operator") || !queue.incidents.length;
    if (panel || !this.isLoaded || queue.hasMore) return;
    const text = this.verdict === "none" ? "Nothing left to review" : "No such incidents";
    const more = h("p", {}, `${this.filters.description()}. New ones appear here by themselves.`);
    refill(
      this.evidence,
      h("div", { class: "card empty" }, icon("check"), h("h2", {}, text), more),
    );
  }

  showButtons() {
    const { buttons, queue, panel } = this;
    const id = panel?.id ?? 0;
    buttons.previous.disabled = !queue.before(id);
    buttons.next.disabled = !queue.incidents.some((each) => each.id > id);
    buttons.real.disabled = buttons.false.disabled = !panel?.incident;
    buttons.undo.disabled = !this.verdicts.steps.length;
    for (const each of [buttons.real, buttons.false, buttons.undo]) each.hidden = !may("operator");
  }
}

/** @param {Visit} visit */
export function reviewView(visit) {
  const review = new Review(visit);
  /** @type {[string, string][]} */
  const options = [...Object.entries(VERDICTS), ["all", "All"]];
  const verdicts = chips("verdict", options, review.verdict, (verdict) => {
    review.verdict = verdict;
    keepInAddress({ verdict });
    review.search(0);
  });
  const summary = h("summary", {}, "Filters ", review.chosen);
  const keys = "Space pauses · S speed · M moment · X select · L lock · N note";
  const list = h(
    "div",
    { class: `stack ${may("operator") ? "" : "read-only"}` },
    review.older,
    review.suggestions.element,
    review.selection,
    review.queue.element,
    h("p", { class: "muted keys" }, keys),
  );
  return [
    heading([], "Review", review.total, verdicts),
    h(
      "section",
      { class: "card" },
      h("details", {}, summary, review.filters.element),
      review.timeline,
      review.filters.elsewhere,
    ),
    review.refusal,
    review.trouble,
    h("div", { class: "split review" }, review.desk, list),
  ];
}
