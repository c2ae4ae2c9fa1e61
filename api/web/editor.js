// Drawing a camera's zones, lines, ignored areas and privacy areas, and saving them to its file.
import { ApiError, get, may, request } from "./api.js";
import { button, card, chips, field, fill, h, heading, icon, notice, refill } from "./dom.js";
import { displayName } from "./names.js";
import { repeat } from "./polling.js";
import { optionFields } from "./rule_form.js";
import { Sketch } from "./sketch.js";
import { Stage, outline, place } from "./stage.js";
import { sentence } from "./words.js";
/** @import { Point, Rule, RuleKind, Rules, Shape, Visit } from "./types.js" */

/**
 * @typedef {object} Work
 * @property {Rule | null} saved the version that the edit started from
 * @property {Record<string, string | null>} changes
 * @property {string} tool draw, add or remove
 * @property {{ point: Point, object: boolean }[]} marks
 * @typedef {Shape & Work} Draft
 */

const KINDS = { zone: "zone", line: "line", ignore: "ignored area", privacy: "privacy area" };
const COLLECTIONS = { zone: "zones", line: "lines", ignore: "ignores", privacy: "privacy" };

const PRIVACY =
  "From saving on, this area is black in every picture and clip, and nothing in it is tracked. Earlier evidence stays as it is. The camera restarts, and its clips take more CPU time and disk.";

/** @type {Record<string, string>} */
const HINTS = {
  none: "Choose a shape to change it, or add one.",
  line: "Click both ends of the line. L and R mark the sides that its directions are named after.",
  draw: "Click to add corners. Drag a corner, the middle of an edge or the whole shape; double-click a corner to remove it.",
  add: "Click a lawn, a road or a tree, and vigil follows its outline. Click again to add more.",
  remove: "Click what should not be part of the selection.",
};

/**
 * Unsaved work by camera; it survives a look at another view.
 * @type {Map<string, Draft>}
 */
const drafts = new Map();
addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some(isChanged)) event.preventDefault();
});

/** @param {Draft} draft */
function isChanged({ points, saved, changes }) {
  return String(points) !== String(saved?.points ?? []) || Object.keys(changes).length > 0;
}

class Editor {
  /** @param {Visit} visit */
  constructor({ subject, signal }) {
    this.camera = subject;
    this.signal = signal;
    /** @type {Rules} */
    this.state = { rules: [], editable: true };
    this.isLoaded = false;
    this.stage = new Stage(`The background of ${subject}`);
    this.drawRules = this.stage.layer();
    this.sketch = new Sketch(this.stage, (point, alternate) => this.pick(point, alternate));
    this.drawMarks = this.stage.layer();
    this.hint = h("p", { class: "muted" });
    this.message = h("div", { role: "alert" });
    this.panel = h("div", { class: "stack" });
    this.selecting = new AbortController();
    this.stage.follow(subject, () => "background.jpg", signal);
    const failed = (/** @type {unknown} */ error) =>
      this.isLoaded || this.draft || refill(this.panel, notice("bad", sentence(error)));
    repeat(signal, 2000, () => this.load(), failed);
    this.open(this.draft);
  }

  get draft() {
    return drafts.get(this.camera);
  }

  async load() {
    /** @type {Rules} */
    const state = await get(`cameras/${this.camera}/rules`, this.signal);
    if (this.isLoaded && JSON.stringify(state) === JSON.stringify(this.state)) return;
    this.isLoaded = true;
    this.state = state;
    this.showShapes();
    if (!this.draft) this.showList();
  }

  /**
   * @param {RuleKind} kind
   * @param {Rule | null} saved
   */
  start(kind, saved) {
    const { name = "", points = [] } = saved ?? {};
    this.open({ kind, name, points, saved, changes: {}, tool: "draw", marks: [] });
    this.stage.element.focus({ preventScroll: true });
  }

  /** @param {Draft | undefined} draft */
  open(draft) {
    this.selecting.abort();
    fill(this.message);
    if (draft) drafts.set(this.camera, draft);
    else drafts.delete(this.camera);
    if (draft) this.showForm(draft);
    else this.showList();
    this.showShapes();
  }

  showShapes() {
    const { draft } = this;
    const others = this.state.rules.filter(
      ({ etag, name }) => etag !== draft?.saved?.etag || name !== draft.name,
    );
    this.drawRules(others.flatMap((rule) => outline(rule, draft && "faint")));
    this.sketch.edit(draft ?? null, draft?.tool === "draw");
    const marks = draft && draft.tool !== "draw" ? draft.marks : [];
    this.drawMarks(
      marks.map(({ point, object }) =>
        place(h("span", { class: `mark ${object ? "good" : "bad"}` }, object ? "+" : "−"), point),
      ),
    );
    refill(this.hint, HINTS[draft?.kind === "line" ? "line" : (draft?.tool ?? "none")]);
  }

  showList() {
    if (!this.isLoaded) return;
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
        h("span", { class: "muted" }, KINDS[rule.kind]),
        icon("pencil"),
      ),
    );
    const adders = /** @type {RuleKind[]} */ (Object.keys(KINDS)).map((kind) =>
      h(
        "button",
        { class: "button", name: kind, click: () => this.start(kind, null) },
        icon("plus"),
        `New ${KINDS[kind]}`,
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

  /** @param {Draft} draft */
  showForm(draft) {
    const name = h("input", {
      name: "name",
      value: draft.name,
      required: true,
      readonly: draft.saved !== null,
      pattern: "[A-Za-z0-9_\\-]{1,64}",
      title: "Letters, digits, - and _",
      autocomplete: "off",
    });
    name.addEventListener("input", () => (draft.name = name.value));
    /** @type {[string, string][]} */
    const tools = [
      ["draw", "Draw"],
      ["add", "Click to select"],
      ["remove", "Click to remove"],
    ];
    const toolChoice = chips("tool", tools, draft.tool, (tool) => {
      draft.tool = tool;
      this.showShapes();
    });
    const form = h(
      "form",
      { class: "stack" },
      field("Name", name),
      draft.kind === "privacy" && h("p", { class: "muted" }, PRIVACY),
      draft.kind !== "line" && toolChoice,
      h(
        "div",
        { class: "row" },
        button("Undo a click", () => this.undo(draft, 1)),
        button("Clear", () => this.undo(draft, Infinity)),
      ),
      optionFields(draft.kind, draft.saved, draft.changes),
      this.message,
      h(
        "div",
        { class: "row" },
        h("button", { class: "button primary", name: "save" }, "Save"),
        button("Cancel", () => this.open(undefined), { name: "cancel" }),
        draft.saved &&
          button("Delete", () => confirm(`Delete ${draft.name}?`) && this.write(draft, "DELETE"), {
            class: "button danger",
          }),
      ),
    );
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.write(draft, "PUT");
    });
    fill(this.panel, card(`${draft.saved ? "Change the" : "New"} ${KINDS[draft.kind]}`, form));
  }

  /**
   * @param {Point} point
   * @param {boolean} alternate Shift is held
   */
  pick(point, alternate) {
    const { draft } = this;
    if (draft?.tool === "draw") {
      this.sketch.apply((points) => [...points, point]);
    } else if (draft) {
      draft.marks.push({ point, object: (draft.tool === "add") !== alternate });
      this.select(draft);
    } else if (this.state.editable) {
      const shapes = [...this.stage.element.querySelectorAll("polygon")];
      const under = this.state.rules.findLast(
        (_, index) =>
          shapes[index]?.isPointInFill(new DOMPoint(...point)) || shapes[index]?.matches(":hover"),
      );
      if (under) this.start(under.kind, under);
    }
  }

  /**
   * @param {Draft} draft
   * @param {number} clicks
   */
  undo(draft, clicks) {
    if (draft.tool === "draw") {
      this.sketch.apply((points) => points.slice(0, -clicks));
    } else {
      draft.marks.splice(-clicks);
      this.select(draft);
    }
  }

  /** @param {Draft} draft */
  async select(draft) {
    this.selecting.abort();
    this.selecting = new AbortController();
    const { signal } = this.selecting;
    /** @param {boolean} wanted */
    const points = (wanted) =>
      draft.marks.filter(({ object }) => object === wanted).map(({ point }) => point);
    const body = { object: points(true), background: points(false) };
    fill(this.message);
    if (!body.object.length) draft.points = [];
    this.showShapes();
    if (!body.object.length) return;
    try {
      const reply = await request(`cameras/${this.camera}/segment`, {
        method: "POST",
        body,
        signal,
      });
      const [largest = [], ...others] = (await reply.json()).polygons;
      draft.points = largest;
      this.showShapes();
      if (!largest.length)
        fill(this.message, notice("warn", "Nothing was found there. Click further inside."));
      if (others.length)
        fill(
          this.message,
          notice(
            "warn",
            "The selection is in pieces, and the largest is used. Click between them to join them.",
          ),
        );
    } catch (error) {
      if (!signal.aborted) fill(this.message, notice("bad", sentence(error)));
    }
  }

  /**
   * @param {Draft} draft
   * @param {"PUT" | "DELETE"} method
   */
  async write(draft, method) {
    const { kind, name, points, saved, changes } = draft;
    const needed = kind === "line" ? 2 : 3;
    if (method === "PUT" && points.length < needed) {
      fill(this.message, notice("warn", `Mark at least ${needed} points on the picture first.`));
      return;
    }
    try {
      await request(`cameras/${this.camera}/${COLLECTIONS[kind]}/${name}`, {
        method,
        body: method === "PUT" ? { ...changes, points } : undefined,
        headers: saved ? { "If-Match": saved.etag } : { "If-None-Match": "*" },
      });
    } catch (error) {
      const stale = error instanceof ApiError && error.status === 412;
      fill(this.message, stale ? this.conflict(draft) : notice("bad", sentence(error)));
      return;
    }
    this.open(undefined);
    fill(this.message, notice("good", `${method === "PUT" ? "Saved" : "Deleted"} ${name}.`));
    await this.load().catch(() => {});
    this.panel.querySelector("button")?.focus({ preventScroll: true });
  }

  /** @param {Draft} draft */
  conflict({ kind, name, saved }) {
    if (!saved)
      return notice("bad", `The camera already has a shape named ${name}. Choose another name.`);
    const takeTheirs = async () => {
      try {
        // This route reads the file; the list of rules in force follows it a moment later.
        this.start(
          kind,
          await get(`cameras/${this.camera}/${COLLECTIONS[kind]}/${name}`, this.signal),
        );
      } catch (error) {
        if (error instanceof ApiError && error.status === 404) this.open(undefined);
        else fill(this.message, notice("bad", sentence(error)));
      }
    };
    const text = `${name} was changed in the camera's file after you opened it. Nothing was overwritten.`;
    return notice(
      "bad",
      h("p", {}, text),
      button("Load the file's version", takeTheirs, { name: "theirs" }),
    );
  }
}

/** @param {Visit} visit */
export function editorView(visit) {
  const top = heading(
    [
      ["Cameras", "#/"],
      [displayName(visit.subject), `#/cameras/${visit.subject}`],
    ],
    "Zones and lines",
  );
  if (!may("admin")) return [top, notice("warn", "Editing needs the admin token.")];
  const { stage, hint, panel } = new Editor(visit);
  return [
    top,
    h("div", { class: "split" }, h("div", { class: "stack" }, stage.element, hint), panel),
  ];
}
