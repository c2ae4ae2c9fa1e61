// What a rule would have done to the stored history, with pictures.
import { getPicture, request } from "./api.js";
import { h, notice } from "./dom.js";
import { Stage, rectangle } from "./stage.js";
import { eventTitle, moment, plural } from "./words.js";
/** @import { Preview, RuleKind } from "./types.js" */

const PICTURES = 12;

/**
 * @param {Preview["events"][number]} event
 * @param {AbortSignal} signal
 */
function example(event, signal) {
  const stage = new Stage(eventTitle(event));
  const draw = stage.layer();
  const path = event.picture?.replace("/api/v1/", "");
  const show = async () => {
    if (!path) return stage.fail("No picture");
    stage.show(await getPicture(`${path}${path.includes("?") ? "&" : "?"}width=320`, signal));
    if (event.box) draw([rectangle(event.box, "object")]);
  };
  // The last seconds of a recording may not be on disk yet.
  show().catch(() => setTimeout(() => show().catch(() => stage.fail("No picture")), 3000));
  const href = event.incident ? `#/review?verdict=all&incident=${event.incident}` : undefined;
  return h("a", { href, target: "_blank" }, stage.element, moment(event.start_time));
}

/**
 * Tries a rule on the last seven days.
 * @param {string} camera
 * @param {{ kind: RuleKind } & Record<string, unknown>} rule as PUT takes it
 * @param {AbortSignal} signal
 */
export async function previewOf(camera, rule, signal) {
  const path = `cameras/${camera}/preview?limit=${PICTURES}`;
  /** @type {Preview} */
  const {
    events,
    total,
    caveats,
    real_incidents: real,
  } = await (await request(path, { method: "POST", body: rule, signal })).json();
  const effect =
    rule.kind === "ignore" || rule.kind === "privacy"
      ? `silenced ${plural(total, "event")}`
      : `fired ${plural(total, "time")}`;
  return h(
    "div",
    { class: "stack preview" },
    h("strong", {}, `In the last 7 days this would have ${effect}.`),
    Boolean(real) && notice("bad", `It touches ${plural(real ?? 0, "incident")} marked real.`),
    ...caveats.map((text) => h("p", { class: "muted" }, text)),
    h("div", { class: "examples" }, ...events.map((event) => example(event, signal))),
    total > events.length && h("p", { class: "muted" }, `These are the newest ${events.length}.`),
  );
}
