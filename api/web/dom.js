// Building elements. Text only ever becomes text nodes, so nothing displayed can turn into markup.
import { lastAddress } from "./places.js";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | (() => unknown)>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  return element;
}

/**
 * fill(), skipped when nothing would change, so that focus and selections survive polling.
 * @param {Element} element
 * @param {...Child} children
 */
export function refill(element, ...children) {
  const fresh = fill(/** @type {Element} */ (element.cloneNode()), ...children);
  if (!fresh.isEqualNode(element)) element.replaceChildren(...fresh.childNodes);
}

/**
 * Makes these the children, moving as few as it can.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes a function listens for the event that its key names
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 * @returns {SVGElement}
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const ICONS = {
  camera: "M4 7h10a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H4a2 2 0 0 1-2-2V9a2 2 0 0 1 2-2zm12 4 6-3v8l-6-3",
  check: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm-4 9 3 3 5-6",
  list: "M9 6h11M9 12h11M9 18h11M4 6h.01M4 12h.01M4 18h.01",
  lock: "M6 11h12v9H6zm2.5 0V8a3.5 3.5 0 0 1 7 0v3",
  save: "M12 4v11m-4-4 4 4 4-4M5 20h14",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 4v5l3 2",
  theme: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 0v18m0-13h8m-8 4h9m-9 4h8",
  leave: "M10 4H6a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h4m6-12 4 4-4 4m4-4H9",
  pencil: "m4 20 1-5L16 4l4 4L9 19zM13 7l4 4",
  plus: "M12 5v14M5 12h14",
  warning: "M12 4 2.5 20h19zm0 6v4m0 3v.01",
};

/** @typedef {keyof typeof ICONS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

/**
 * @param {string} label
 * @param {() => unknown} click
 * @param {Attributes} [attributes]
 */
export function button(label, click, attributes = {}) {
  return h("button", { type: "button", class: "button", click, ...attributes }, label);
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/**
 * @param {string} name
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 */
export function select(name, options, chosen) {
  const items = options.map(([value, label]) =>
    h("option", { value, selected: value === chosen }, label),
  );
  return h("select", { name }, ...items);
}

/**
 * @param {string} name
 * @param {(time: string) => unknown} choose given Unix seconds, or nothing when it is emptied
 */
export function timeInput(name, choose) {
  const input = h("input", { type: "datetime-local", name, step: 1 });
  input.addEventListener("change", () => {
    // A year passes through 0002 while it is typed.
    const time = Date.parse(input.value) / 1000;
    if (time > 0 || !input.value) choose(input.value && String(time));
  });
  return input;
}

/**
 * Radio buttons that look like a row of switches.
 * @param {string} name
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function chips(name, options, chosen, choose) {
  const items = options.map(([value, label]) => {
    const state = { checked: value === chosen, change: () => choose(value) };
    return h(
      "label",
      { class: "chip" },
      h("input", { type: "radio", name, value, ...state }),
      label,
    );
  });
  return h("div", { class: "chips", role: "radiogroup", "aria-label": name }, ...items);
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export function card(title, ...children) {
  return h("section", { class: "card" }, h("h2", {}, title), ...children);
}

/**
 * @param {"bad" | "warn" | "good"} tone
 * @param {...Child} children
 */
export function notice(tone, ...children) {
  const body = h("div", {}, ...children);
  return h("div", { class: `notice ${tone}` }, tone !== "good" && icon("warning"), body);
}

/** @param {Record<string, Child>} rows those without a value are left out */
export function facts(rows) {
  const cells = Object.entries(rows).flatMap(([name, value]) =>
    value ? [h("dt", {}, name), h("dd", {}, value)] : [],
  );
  return h("dl", { class: "facts" }, ...cells);
}

/**
 * The top of a view; it names the browser's tab too.
 * @param {[label: string, address: string][]} trail
 * @param {string} title
 * @param {...Child} children
 */
export function heading(trail, title, ...children) {
  document.title = `${title} · vigil`;
  const links = trail.map(([label, path]) =>
    h("a", { class: "crumb", href: lastAddress(path) }, label),
  );
  const path = h("div", { class: "path" }, ...links, h("h1", {}, title));
  return h("div", { class: "heading" }, path, ...children);
}

/**
 * Records some of a view's settings in the address without starting the view again.
 * @param {Record<string, string>} settings an empty one is removed
 */
export function keepInAddress(settings) {
  const [path, query] = location.hash.split("?");
  const all = Object.entries({ ...Object.fromEntries(new URLSearchParams(query)), ...settings });
  const text = String(new URLSearchParams(all.filter(([, value]) => value)));
  const address = `${path || "#/"}${text && "?"}${text.replaceAll("%2C", ",")}`;
  if (address !== location.hash) history.replaceState(history.state, "", address);
}
