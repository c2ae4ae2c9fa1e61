// The preview of a draft, kept up to date while it is drawn.
import { card, fill, h } from "./dom.js";
import { Latest, untilAnswered } from "./polling.js";
import { previewOf } from "./preview.js";
import { faultNotice, optionsOf } from "./rule_options.js";
/** @import { Draft } from "./draft.js" */

/** A drag or a word that is being typed is tried once, at its end. */
const PAUSE_MS = 600;

/**
 * @param {Draft} draft
 * @param {() => void} changed
 * @param {AbortSignal} signal
 */
export function trialCard(draft, changed, signal) {
  const result = h("div", { class: "trial", role: "status" });
  const latest = new Latest(signal);
  let tried = "";
  const update = () => {
    const { camera, kind, now } = draft;
    const rule = { ...optionsOf(draft, true), name: undefined, kind, points: now.points };
    if (tried === JSON.stringify(rule)) return;
    tried = JSON.stringify(rule);
    const trying = latest.start();
    result.ariaBusy = String(draft.isDrawn);
    if (!draft.isDrawn || !result.querySelector(".preview"))
      fill(result, h("p", { class: "muted" }, draft.isDrawn ? "Trying it…" : "Draw it to try it."));
    if (!draft.isDrawn) return;
    /** @param {Node} found */
    const show = (found) => {
      if (trying.aborted) return;
      fill(result, found).ariaBusy = "false";
      changed();
    };
    const tryIt = () => previewOf(camera, rule, trying).then(show);
    const refused = (/** @type {unknown} */ error) => show(faultNotice(draft, error));
    setTimeout(() => untilAnswered(trying, tryIt, refused), PAUSE_MS);
  };
  draft.addEventListener("change", update, { signal });
  update();
  return card("Preview", result);
}
