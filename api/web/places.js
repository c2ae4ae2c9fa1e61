// Coming back to a view as it was left: its settings in the address, and how far it was scrolled.

/** @type {Map<string, { top: number, height: number }>} by address */
const positions = new Map();
/** @type {Map<string, string>} by path */
const addresses = new Map();

/** @param {string} path such as #/events */
export function lastAddress(path) {
  return addresses.get(path) ?? path;
}

/**
 * Call this while the old view is still there.
 * @param {string} address
 * @param {HTMLElement} main
 */
export function leave(address, main) {
  positions.set(address, { top: scrollY, height: main.offsetHeight });
  addresses.set(address.split("?")[0] ?? "", address);
}

/**
 * @param {HTMLElement} main
 * @param {boolean} resume whether a link, and not only Back, finds the old position
 * @param {AbortSignal} signal of the visit
 */
export function arrive(main, resume, signal) {
  const position = resume || history.state ? positions.get(location.hash) : undefined;
  history.replaceState({ visited: true }, "");
  // The content is still to come, so its room is held until somebody touches the page.
  const hold = position?.top ? `min-height: ${position.height}px; overflow-anchor: none` : "";
  main.style.cssText = hold;
  scrollTo(0, position?.top ?? 0);
  for (const type of ["click", "keydown"])
    addEventListener(type, () => (main.style.cssText = ""), { signal, once: true });
}

history.scrollRestoration = "manual";
