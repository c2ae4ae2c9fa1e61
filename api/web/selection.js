// Click to select and to remove. A click adds to the outline or cuts into it, and never replaces it.
import { request } from "./api.js";
import { h, notice } from "./dom.js";
import { sentence } from "./words.js";
/** @import { Draft, Version } from "./draft.js" */
/** @import { Point } from "./types.js" */

/** @type {Point[]} areas are compared by how many of these they hold */
const GRID = Array.from({ length: 10_000 }, (_, index) => [
  ((index % 100) + 0.5) / 100,
  (Math.floor(index / 100) + 0.5) / 100,
]);

const APART = "That does not touch the outline. Click between the two to join them.";
const ENCLOSED =
  "That lies wholly inside, and an outline cannot have a hole. Remove a way to it from the edge, or cover it with an ignored area.";
const PIECES = "The selection is in pieces, and one is used. Click between them to join them.";

/**
 * @param {Point[]} points
 * @returns {(point: Point) => boolean} whether it is inside
 */
function area(points) {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  for (const [x, y] of points) context?.lineTo(1000 * x, 1000 * y);
  return ([x, y]) => Boolean(context?.isPointInPath(1000 * x, 1000 * y));
}

/**
 * A PNG file in base64, white inside the outline.
 * @param {Point[]} points
 * @param {HTMLCanvasElement} picture
 */
function maskOf(points, { width, height }) {
  const canvas = h("canvas", { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.fillRect(0, 0, width, height);
  for (const [x, y] of points) context.lineTo(x * width, y * height);
  context.fillStyle = "#fff";
  context.fill();
  return canvas.toDataURL().split(",")[1];
}

/**
 * What to make of the daemon's polygons, which come largest first.
 * @param {Point[]} before
 * @param {Point[][]} polygons
 * @param {Version["marks"][number]} mark
 * @returns {{ points?: Point[], warning?: string }} without points, the click is dropped
 */
function judge(before, polygons, { point, object }) {
  const inside = GRID.filter(area(before));
  const kept = polygons.map((polygon) => inside.filter(area(polygon)).length);
  const most = Math.max(0, ...kept);
  const points = polygons[kept.indexOf(most)] ?? [];
  const holdsClick = area(points)(point);
  if (object && !points.length)
    return { warning: "Nothing was found there. Click further inside." };
  if (object && !holdsClick && before.length) return { points: before, warning: APART };
  if (!object && holdsClick) return { warning: ENCLOSED };
  if (!object && most <= inside.length / 10)
    return { warning: "That would remove nearly the whole outline. Clear does that." };
  if (!object && !area(before)(point) && most > 0.98 * inside.length)
    return { warning: "That is outside the outline already." };
  return polygons.length > 1 ? { points, warning: PIECES } : { points };
}

/**
 * @param {Draft} draft
 * @param {Version["marks"][number]} mark
 * @param {HTMLCanvasElement} picture
 * @param {AbortSignal} signal
 */
export async function select(draft, mark, picture, signal) {
  const before = draft.now;
  const outline = draft.isDrawn ? before.points : [];
  if (!mark.object && !outline.length)
    return draft.announce(notice("warn", "There is no outline to remove that from yet."));
  const base = before.marks.length ? before.base : outline;
  const marks = [...before.marks, mark];
  /** @param {boolean} wanted */
  const clicks = (wanted) => marks.filter(({ object }) => object === wanted).map((m) => m.point);
  const mask = base.length ? maskOf(base, picture) : null;
  const body = { object: clicks(true), background: clicks(false), mask };
  try {
    const path = `cameras/${draft.camera}/segment`;
    const { polygons } = await (await request(path, { method: "POST", body, signal })).json();
    // An undo or a drag came first.
    if (draft.now.points !== before.points) return;
    const { points, warning } = judge(outline, polygons, mark);
    if (points) draft.change({ points, marks, base, closed: true });
    if (warning) draft.announce(notice("warn", warning));
  } catch (error) {
    if (!signal.aborted) draft.announce(notice("bad", sentence(error)));
  }
}
