// The view in which a camera's zones, lines and areas are chosen and drawn.
import { ApiError, get, may } from "./api.js";
import { button, card, fill, h, heading, icon, notice, refill } from "./dom.js";
import { Draft } from "./draft.js";
import { cameraTrail } from "./names.js";
import { Latest, repeat } from "./polling.js";
import { ruleForm } from "./rule_form.js";
import { optionsOf } from "./rule_options.js";
import { write } from "./saving.js";
import { select } from "./selection.js";
import { Sketch, edgesOf } from "./sketch.js";
import { Stage, label, outline, place, polyline } from "./stage.js";
import { trialCard } from "./trial.js";
import { RULE_KINDS, sentence } from "./words.js";
/** @import { Point, Rule, RuleKind, Rules, Visit } from "./types.js" */

/** @type {Record<string, string>} */
const HINTS = {
  none: "Choose a shape to change it, or add one.",
  line: "Click both ends of the line, on the ground. The arrows show which crossings count.",
  draw: "Click to add corners. Drag a corner, the middle of an edge or the whole shape; double-click a corner to remove it.",
  add: "Click a lawn, a road or a tree, and vigil follows its outline. Click again to add more.",
  remove: "Click what should not be part of the outline.",
};

/**
 * Unsaved work by camera; it survives a look at another view.
 * @type {Map<string, Draft>}
 */
const drafts = new Map();
addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((draft) => draft.isChanged)) event.preventDefault();
});

/**
 * The draft's outline, its marks, and the corners and edges that a refusal names.
 * @param {Draft} draft
 * @param {string} [blamed] numbers from 1, with commas
 */
function draftShapes(draft, blamed = "") {
  const { points, marks } = draft.now;
  const shape = { ...optionsOf(draft, true), kind: draft.kind, name: "", points };
  const faults = edgesOf(points).flatMap((edge, index) =>
    blamed.split(",").includes(`${index + 1}`)
      ? [polyline(edge, "fault"), label(edge[0], `Point ${index + 1}`, "fault")]
      : [],
  );
  const clicks = (draft.tool === "draw" ? [] : marks).map(({ point, object }) =>
    place(h("span", { class: `mark ${object ? "good" : "bad"}` }, object ? "+" : "−"), point),
  );
  return [...outline(shape, "draft"), ...faults, ...clicks];
}

class Editor {
  /** @param {Visit} visit */
  constructor({ subject, signal }) {
    this.camera = subject;
    this.signal = signal;
    /** @type {Rules | null} */
    this.state = null;
    this.loading = new Latest(signal);
    this.editing = new Latest(signal);
    /** Clicks to select take turns, and a save comes after them. */
    this.selected = Promise.resolve();
    this.stage = new Stage(`The background of ${subject}`);
    this.drawRules = this.stage.layer();
    this.drawDraft = this.stage.layer();
    this.sketch = new Sketch(this.stage, (point, alternate) => this.pick(point, alternate));
    this.hint = h("p", { class: "muted" });
    this.message = h("div", { role: "alert" });
    this.panel = h("div", { class: "stack" });
    this.stage.follow(subject, () => "background.jpg", signal);
    addEventListener("keydown", (event) => this.undoByKey(event), { signal });
    this.open(this.draft);
    repeat(
      signal,
      2000,
      () => this.load(),
      (error) => {
        if (error instanceof ApiError && !this.state && !this.draft)
          refill(this.panel, notice("bad", sentence(error)));
      },
    );
  }

  get draft() {
    return drafts.get(this.camera);
  }

  async load() {
    /** @type {Rules} */
    const state = await get(`cameras/${this.camera}/rules`, this.loading.start());
    if (JSON.stringify(state) === JSON.stringify(this.state)) return;
    this.state = state;
    this.showShapes();
    if (!this.draft) this.showList();
  }

  /** @param {KeyboardEvent} event */
  undoByKey(event) {
    const key = event.key.toLowerCase();
    if (!this.draft || !(event.ctrlKey || event.metaKey) || (key !== "z" && key !== "y")) return;
    event.preventDefault();
    this.draft.step(key === "y" || event.shiftKey ? "redo" : "undo");
  }

  /**
   * @param {RuleKind} kind
   * @param {Rule | null} saved
   */
  start(kind, saved) {
    const draft = new Draft(this.camera, kind, saved);
    // Its save may be answered while another view is open.
    draft.addEventListener("close", () => drafts.delete(draft.camera));
    this.open(draft);
    this.stage.element.focus({ preventScroll: true });
  }

  /** @param {Draft | undefined} draft */
  open(draft) {
    const signal = this.editing.start();
    fill(this.message);
    if (draft) {
      drafts.set(this.camera, draft);
      const save = async () => {
        await this.selected;
        if (!signal.aborted) await write(draft, "PUT");
      };
      const show = () => this.showShapes();
      fill(
        this.panel,
        ruleForm(draft, { save, cancel: () => this.discard(draft) }, signal),
        draft.kind !== "privacy" && trialCard(draft, show, signal),
      );
      draft.addEventListener("change", show, { signal });
      draft.addEventListener("close", () => this.finish(draft), { signal });
    } else {
      this.showList();
    }
    this.showShapes();
  }

  /** @param {Draft} draft */
  discard(draft) {
    drafts.delete(this.camera);
    this.open(undefined);
    const back = button("Bring it back", () => this.open(draft), { name: "restore" });
    if (draft.isChanged) fill(this.message, notice("warn", h("p", {}, "Not saved."), back));
  }

  /**
   * The form stays until the list is up to date: a rule opened from the old one would be stale.
   * @param {Draft} draft
   */
  async finish(draft) {
    this.state = null;
    this.editing.stop();
    await this.load().catch(() => {});
    if (this.draft) return;
    this.open(undefined);
    fill(this.message, draft.message);
    this.panel.querySelector("button")?.focus({ preventScroll: true });
  }

  showShapes() {
    const { draft, state, panel } = this;
    const others = state?.rules.filter(({ name }) => name !== draft?.saved?.name) ?? [];
    this.drawRules(others.flatMap((rule) => outline(rule, draft && "faint")));
    const blamed = panel.querySelector("[data-corners]")?.getAttribute("data-corners");
    this.drawDraft(draft ? draftShapes(draft, blamed ?? "") : []);
    this.sketch.show(draft);
    refill(this.hint, HINTS[draft?.kind === "line" ? "line" : (draft?.tool ?? "none")]);
  }

  showList() {
    if (!this.state) return void fill(this.panel, this.message);
    const { rules, editable } = this.state;
    const rows = rules.map((rule) =>
      h(
        "button",
        {
          class: `rule ${rule.kind}`,
          disabled: !editable,
          click: () => this.start(rule.kind, rule),
        },
        h("strong", { class: "grow" }, rule.name),
        h("span", { class: "muted" }, RULE_KINDS[rule.kind]),
        icon("pencil"),
      ),
    );
    const adders = /** @type {RuleKind[]} */ (Object.keys(RULE_KINDS)).map((kind) =>
      h(
        "button",
        { class: "button", name: kind, click: () => this.start(kind, null) },
        icon("plus"),
        `New ${RULE_KINDS[kind]}`,
      ),
    );
    const none =
      "None yet. A zone reports what enters it, a line counts crossings, an ignored area raises nothing, and a privacy area is blacked out.";
    const fileless =
      "This camera was given on the command line. To save shapes, give it a file in cameras.d.";
    fill(
      this.panel,
      card(
        "Shapes",
        rows.length ? h("div", {}, ...rows) : h("p", { class: "muted" }, none),
        editable ? h("div", { class: "row" }, ...adders) : notice("warn", fileless),
        this.message,
      ),
    );
  }

  /**
   * @param {Point} point
   * @param {boolean} alternate Shift is held
   */
  pick(point, alternate) {
    const { draft, state, stage, signal } = this;
    if (draft && !draft.busy) {
      const mark = { point, object: (draft.tool === "add") !== alternate };
      this.selected = this.selected.then(() => select(draft, mark, stage.canvas, signal));
    } else if (!draft && state?.editable) {
      const shapes = [...stage.element.querySelectorAll("polygon")];
      const under = state.rules.findLast(
        (_, index) =>
          shapes[index]?.isPointInFill(new DOMPoint(...point)) || shapes[index]?.matches(":hover"),
      );
      if (under) this.start(under.kind, under);
    }
  }
}

/** @param {Visit} visit */
export function editorView(visit) {
  const top = heading(cameraTrail(visit.subject), "Zones and lines");
  if (!may("admin")) return [top, notice("warn", "Editing needs an admin's token.")];
  const { stage, hint, panel } = new Editor(visit);
  return [
    top,
    h("div", { class: "split" }, h("div", { class: "stack" }, stage.element, hint), panel),
  ];
}
