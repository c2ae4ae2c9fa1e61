// A rule while it is edited, with every earlier step. It announces "change" and "close".
/** @import { Point, Rule, RuleKind } from "./types.js" */

/**
 * @typedef {object} Version
 * @property {string} name
 * @property {Point[]} points
 * @property {boolean} closed a new corner goes into the nearest edge, and not after the last one
 * @property {Record<string, string>} typed the options that were changed, as the form shows them
 * @property {{ point: Point, object: boolean }[]} marks of click to select, which made `points`
 * @property {Point[]} base the outline before the first of the marks
 */

/**
 * @param {Rule | null} rule
 * @returns {Version}
 */
export function versionOf(rule) {
  const { name = "", points = [] } = rule ?? {};
  return { name, points, closed: rule !== null, typed: {}, marks: [], base: [] };
}

export class Draft extends EventTarget {
  /**
   * @param {string} camera
   * @param {RuleKind} kind
   * @param {Rule | null} saved
   */
  constructor(camera, kind, saved) {
    super();
    this.camera = camera;
    this.kind = kind;
    /** What a save replaces. */
    this.saved = saved;
    /** Where the options that were not typed come from, also once the file has lost the rule. */
    this.original = saved;
    this.now = versionOf(saved);
    /** @type {Version[]} */
    this.past = [];
    /** @type {Version[]} */
    this.future = [];
    /** @type {unknown} */
    this.gesture = null;
    /** @type {string} draw, add or remove */
    this.tool = "draw";
    /** While it is, nothing changes the draft. */
    this.busy = false;
    /** @type {Version | null} what was last sent, if no answer came */
    this.unanswered = null;
    /** @type {Node | null} what there is to say about the last step */
    this.message = null;
  }

  get isChanged() {
    const { name, points, typed } = this.now;
    const start = versionOf(this.saved);
    return (
      name !== start.name ||
      String(points) !== String(start.points) ||
      Object.keys(typed).length > 0
    );
  }

  get isDrawn() {
    return this.now.points.length >= (this.kind === "line" ? 2 : 3);
  }

  /** @param {Node | null} [message] */
  announce(message = null) {
    this.message = message;
    this.dispatchEvent(new Event("change"));
  }

  /**
   * @param {Partial<Version>} change
   * @param {unknown} [gesture] changes in a row with the same one, such as a drag, are one step
   */
  change(change, gesture = null) {
    if (this.busy) return;
    if (!gesture || gesture !== this.gesture) this.past.push(this.now);
    this.gesture = gesture;
    this.now = { ...this.now, ...change };
    this.future = [];
    this.announce();
  }

  /**
   * A change of the outline by hand, from which click to select starts afresh.
   * @param {Point[]} points
   * @param {unknown} [gesture]
   */
  draw(points, gesture) {
    this.change({ points, marks: [], closed: this.now.closed && points.length > 2 }, gesture);
  }

  /** @param {"undo" | "redo"} way */
  step(way) {
    const [from, to] = way === "undo" ? [this.past, this.future] : [this.future, this.past];
    const version = this.busy ? undefined : from.pop();
    if (!version) return;
    to.push(this.now);
    this.now = version;
    this.gesture = null;
    this.announce();
  }

  /** @param {Node} message */
  close(message) {
    this.message = message;
    this.dispatchEvent(new Event("close"));
  }
}
