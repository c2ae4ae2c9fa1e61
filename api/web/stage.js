// A camera's picture with shapes on top. All positions are fractions of the picture.
import { get, getPicture } from "./api.js";
import { fill, h, icon, refill, svg } from "./dom.js";
import { keepLive } from "./polling.js";
import { screenWay, sentence, stateName } from "./words.js";
/** @import { Box, Camera, Point, Shape } from "./types.js" */

/**
 * @param {HTMLCanvasElement} canvas
 * @param {ImageBitmap} picture closed afterwards
 */
export function paint(canvas, picture) {
  if (canvas.width !== picture.width) canvas.width = picture.width;
  if (canvas.height !== picture.height) canvas.height = picture.height;
  canvas.getContext("2d")?.drawImage(picture, 0, 0);
  picture.close();
}

/** @param {number} value */
export function fraction(value) {
  return Math.round(Math.min(Math.max(value, 0), 1) * 1e4) / 1e4;
}

/**
 * @template {HTMLElement} T
 * @param {T} element
 * @param {Point} point
 */
export function place(element, [x, y]) {
  element.style.setProperty("--x", String(x));
  element.style.setProperty("--y", String(y));
  return element;
}

/**
 * @param {Point} point
 * @param {string} text
 * @param {string} kind
 */
export function label(point, text, kind) {
  return place(h("span", { class: `label ${kind}` }, text), point);
}

/**
 * @param {Box} box
 * @param {string} kind
 */
export function rectangle([x, y, width, height], kind) {
  return svg("rect", { class: kind, x, y, width, height });
}

/**
 * @param {Point[]} points
 * @param {string} kind
 */
export function polyline(points, kind) {
  return svg("polyline", { class: `open ${kind}`, points: points.join(" ") });
}

/**
 * An arrow from the middle of a line for each direction that counts. The style sheet turns them, as
 * it knows the picture's shape.
 * @param {Shape} line
 * @param {string} style
 */
function arrows(line, style) {
  const [first, second] = line.points;
  if (!first || !second) return [];
  const [dx, dy] = [second[0] - first[0], second[1] - first[1]];
  return Object.entries({ left_to_right: 1, right_to_left: -1 }).flatMap(([direction, sign]) => {
    if (![direction, "both"].includes(String(line["direction"] ?? "both"))) return [];
    const unnamed = style.includes("draft") && screenWay(line.points, direction);
    const name = String(line[`${direction}_name`] || unnamed || "");
    const arrow = h("span", { class: `arrow ${style}` }, h("i"), name && h("span", {}, name));
    arrow.style.setProperty("--dx", String(sign * dx));
    arrow.style.setProperty("--dy", String(sign * dy));
    return [place(arrow, [first[0] + dx / 2, first[1] + dy / 2])];
  });
}

/**
 * A rule's outline and name.
 * @param {Shape} shape
 * @param {string} [extra] a class
 */
export function outline(shape, extra = "") {
  const { name, kind, points } = shape;
  const style = `${kind} ${extra}`;
  if (!points.length) return [];
  const top = points.reduce((best, point) => (point[1] < best[1] ? point : best));
  return [
    svg("polygon", { class: style, points: points.join(" ") }),
    ...(name ? [label(top, name, style)] : []),
    ...(kind === "line" ? arrows(shape, style) : []),
  ];
}

export class Stage {
  /** @param {string} description for screen readers */
  constructor(description) {
    this.canvas = h("canvas", { role: "img", "aria-label": description });
    this.cover = h("div", { class: "cover" });
    this.element = h("div", { class: "stage" }, this.canvas, this.cover);
  }

  /** Adds a layer over the others, and returns the function that replaces what it shows. */
  layer() {
    const shapes = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" });
    const labels = h("div");
    this.element.append(h("div", { class: "layer", "aria-hidden": "true" }, shapes, labels));
    /** @param {Element[]} parts */
    return (parts) => {
      fill(shapes, ...parts.filter((part) => part instanceof SVGElement));
      fill(labels, ...parts.filter((part) => part instanceof HTMLElement));
    };
  }

  /** @param {number} shape width over height */
  setShape(shape) {
    this.element.style.setProperty("--shape", String(shape));
  }

  uncover() {
    this.element.classList.remove("dark");
    fill(this.cover);
  }

  /** @param {ImageBitmap} picture */
  show(picture) {
    this.setShape(picture.width / picture.height);
    this.uncover();
    paint(this.canvas, picture);
  }

  /**
   * Covers the picture, which would otherwise pass for a current one.
   * @param {unknown} cause
   */
  fail(cause) {
    this.element.classList.add("dark");
    refill(this.cover, icon("camera"), h("p", {}, sentence(cause)));
  }

  /**
   * Keeps a camera's picture on the stage, a second apart.
   * @param {string} name
   * @param {() => string} file such as snapshot.jpg
   * @param {AbortSignal} signal
   */
  follow(name, file, signal) {
    const update = async () => {
      /** @type {Camera} */
      const camera = await get(`cameras/${name}`, signal);
      if (camera.state !== "online") this.fail(camera.error ?? stateName(camera));
      else this.show(await getPicture(`cameras/${name}/${file()}`, signal));
    };
    this.element.classList.add("live-picture");
    keepLive(signal, 1000, update, (error) => this.fail(error));
  }

  /**
   * @param {MouseEvent} event
   * @returns {Point}
   */
  pointOf({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return [fraction((clientX - left) / width), fraction((clientY - top) / height)];
  }

  /**
   * Follows a pointer that has just gone down. A few pixels of trembling still make a click.
   * @param {PointerEvent} down
   * @param {(point: Point) => void} moved
   * @param {(dragged: boolean) => void} released
   */
  drag(down, moved, released) {
    const gesture = new AbortController();
    const { signal } = gesture;
    let dragged = false;
    /** @param {PointerEvent} event */
    const move = (event) => {
      dragged ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 4;
      if (dragged) moved(this.pointOf(event));
    };
    /** @param {PointerEvent} event */
    const end = (event) => {
      gesture.abort();
      if (dragged || event.type === "pointerup") released(dragged);
    };
    addEventListener("pointermove", move, { signal });
    addEventListener("pointerup", end, { signal });
    addEventListener("pointercancel", end, { signal });
  }
}
