// Changing a draft's outline on the stage, by pointer or by keyboard.
import { arrange, h } from "./dom.js";
import { fraction, place } from "./stage.js";
/** @import { Draft } from "./draft.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Point } from "./types.js" */

/** @typedef {{ index: number, isMiddle: boolean, distance: number }} Grip a handle near a pointer */

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MAX_POINTS = 128;
const DOUBLE_CLICK_MS = 500;
/** Pixels from a handle. A click reaches less far than a drag, or a narrow shape could not be drawn. */
const REACH = { finger: 24, mouse: 12, click: 12, clickWhileDrawing: 5 };

/**
 * Where an arrow key moves a point to; null for other keys.
 * @param {Point} point
 * @param {KeyboardEvent} event
 * @returns {Point | null}
 */
function nudged([x, y], event) {
  const arrow = ARROWS[event.key];
  const step = event.shiftKey ? 0.05 : 0.01;
  return arrow ? [fraction(x + arrow[0] * step), fraction(y + arrow[1] * step)] : null;
}

/**
 * The whole outline moved, as far as the picture's edges let it.
 * @param {Point[]} points
 * @param {number} dx
 * @param {number} dy
 * @returns {Point[]}
 */
function shifted(points, dx, dy) {
  for (const [x, y] of points) {
    dx = Math.min(Math.max(dx, -x), 1 - x);
    dy = Math.min(Math.max(dy, -y), 1 - y);
  }
  return points.map(([x, y]) => [fraction(x + dx), fraction(y + dy)]);
}

/**
 * @param {Point[]} points
 * @returns {[Point, Point][]} by the index of their first corner
 */
export function edgesOf(points) {
  return points.map((point, index) => [point, points[(index + 1) % points.length] ?? point]);
}

/**
 * @param {[Point, Point]} edge
 * @param {number} share of the way along it
 * @returns {Point}
 */
function along([[x, y], [toX, toY]], share) {
  return [fraction(x + share * (toX - x)), fraction(y + share * (toY - y))];
}

/**
 * @param {Point[]} points
 * @param {Point} point
 */
function nearestEdge(points, [x, y]) {
  const distances = edgesOf(points).map((edge) => {
    const [[fromX, fromY], [toX, toY]] = edge;
    const [dx, dy] = [toX - fromX, toY - fromY];
    const share = ((x - fromX) * dx + (y - fromY) * dy) / (dx * dx + dy * dy || 1);
    // Stopping short of the ends tells apart two edges whose nearest point is their common corner.
    const [nearX, nearY] = along(edge, Math.min(Math.max(share, 0.02), 0.98));
    return Math.hypot(x - nearX, y - nearY);
  });
  return distances.indexOf(Math.min(...distances));
}

export class Sketch {
  /**
   * @param {Stage} stage
   * @param {(point: Point, alternate: boolean) => void} picked a click or Enter that draws nothing
   */
  constructor(stage, picked) {
    this.stage = stage;
    this.picked = picked;
    /** @type {Draft | null} the one that has handles */
    this.draft = null;
    /** @type {HTMLButtonElement[]} */
    this.corners = [];
    /** @type {HTMLElement[]} */
    this.middleHandles = [];
    this.handles = h("div", { class: "layer" });
    this.lastClick = { index: -1, time: 0 };
    /** @type {Point} */
    let cursor = [0.5, 0.5];
    const crosshair = place(h("span", { class: "crosshair" }), cursor);
    const { element } = stage;
    element.append(this.handles, crosshair);
    Object.assign(element, { tabIndex: 0, role: "application" });
    element.ariaLabel = "The picture. Arrow keys move a cursor, and Enter clicks.";
    element.addEventListener("keydown", (event) => {
      const moved = nudged(cursor, event);
      if (event.target !== element || (!moved && event.key !== "Enter")) return;
      event.preventDefault();
      if (moved) place(crosshair, (cursor = moved));
      else this.click(cursor, event.shiftKey);
    });
    element.addEventListener("pointerdown", (down) => {
      if (!down.button && down.isPrimary) this.press(down);
    });
  }

  get points() {
    return this.draft?.now.points ?? [];
  }

  get isFull() {
    return this.points.length >= (this.draft?.kind === "line" ? 2 : MAX_POINTS);
  }

  get middles() {
    const { points } = this;
    return points.length < 3 || this.isFull ? [] : edgesOf(points).map((edge) => along(edge, 0.5));
  }

  /**
   * Handles overlap on a small screen, so the nearest counts, and not the topmost.
   * @param {PointerEvent} down
   * @returns {Grip | undefined}
   */
  gripAt(down) {
    const { left, top, width, height } = this.stage.element.getBoundingClientRect();
    /** @type {(points: Point[], isMiddle: boolean) => Grip[]} */
    const grips = (points, isMiddle) =>
      points.map(([x, y], index) => {
        const [dx, dy] = [left + x * width - down.clientX, top + y * height - down.clientY];
        return { index, isMiddle, distance: Math.hypot(dx, dy) };
      });
    return [...grips(this.points, false), ...grips(this.middles, true)]
      .filter(
        ({ distance }) => distance <= REACH[down.pointerType === "touch" ? "finger" : "mouse"],
      )
      .sort((a, b) => a.distance - b.distance)[0];
  }

  /** @param {PointerEvent} down */
  press(down) {
    const { draft, points } = this;
    const start = this.stage.pointOf(down);
    const grip = this.gripAt(down);
    const onShape = down.target instanceof SVGPolygonElement && down.target.matches(".draft");
    /** @param {Point} point */
    const moved = (point) => {
      if (grip?.isMiddle) draft?.draw(points.toSpliced(grip.index + 1, 0, point), down);
      else if (grip) draft?.draw(points.with(grip.index, point), down);
      else if (onShape)
        draft?.draw(shifted(points, point[0] - start[0], point[1] - start[1]), down);
    };
    const reach = draft?.now.closed ? REACH.click : REACH.clickWhileDrawing;
    this.stage.drag(down, moved, (dragged) => {
      if (dragged && grip) this.corners[grip.index + Number(grip.isMiddle)]?.focus();
      else if (grip && grip.distance <= reach) this.clickHandle(grip, down.timeStamp);
      else if (!dragged) this.click(start, down.shiftKey);
    });
  }

  /**
   * @param {Point} point
   * @param {boolean} alternate Shift is held
   */
  click(point, alternate) {
    const { draft, points } = this;
    if (!draft) return this.picked(point, alternate);
    const index = draft.now.closed ? nearestEdge(points, point) + 1 : points.length;
    if (!this.isFull) draft.draw(points.toSpliced(index, 0, point));
  }

  /**
   * @param {Grip} grip
   * @param {number} time
   */
  clickHandle({ index, isMiddle }, time) {
    if (isMiddle) return this.split(index);
    const { lastClick, draft } = this;
    const isDouble = index === lastClick.index && time - lastClick.time < DOUBLE_CLICK_MS;
    this.lastClick = { index: isDouble ? -1 : index, time };
    // People double-click the last corner to say that they have finished.
    const finishes = !draft?.now.closed && index === this.points.length - 1;
    if (isDouble && !finishes && draft?.kind !== "line") this.remove(index);
  }

  /** @param {number} index */
  remove(index) {
    this.draft?.draw(this.points.toSpliced(index, 1));
    if (!this.corners[index]?.isConnected) this.stage.element.focus({ preventScroll: true });
  }

  /** @param {number} index of the edge's first corner */
  split(index) {
    const middle = this.middles[index];
    if (middle) this.draft?.draw(this.points.toSpliced(index + 1, 0, middle));
  }

  /** @param {number} index */
  corner(index) {
    const name = `Point ${index + 1}. Arrow keys move it, Insert adds one after it, Delete removes it.`;
    const handle = h("button", { type: "button", class: "handle", "aria-label": name });
    handle.addEventListener("keydown", (event) => {
      const moved = nudged(this.points[index] ?? [0, 0], event);
      if (moved) this.draft?.draw(this.points.with(index, moved), handle);
      else if (event.key === "Delete" || event.key === "Backspace") this.remove(index);
      else if (event.key === "Insert" || event.key === "+") this.split(index);
      else return;
      event.preventDefault();
    });
    return handle;
  }

  /** @param {Draft | undefined} draft */
  show(draft) {
    this.draft = draft?.tool === "draw" ? draft : null;
    this.stage.element.classList.toggle("drawing", Boolean(draft));
    this.stage.element.classList.toggle("adjusting", Boolean(this.draft));
    arrange(this.handles, [
      ...this.middles.map((point, index) =>
        place((this.middleHandles[index] ??= h("span", { class: "handle middle" })), point),
      ),
      ...this.points.map((point, index) =>
        place((this.corners[index] ??= this.corner(index)), point),
      ),
    ]);
  }
}
