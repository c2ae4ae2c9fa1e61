// Where incidents that were marked false share a place: an ignored area on offer, with its preview.
import { get, hasStatus, may, request } from "./api.js";
import { getBackdrop } from "./backdrop.js";
import { card, field, fill, h, heading, notice, refill } from "./dom.js";
import { cameraTrail, displayName, knownCamera } from "./names.js";
import { repeat, untilAnswered } from "./polling.js";
import { previewOf } from "./preview.js";
import { Stage, outline } from "./stage.js";
import { plural, sentence } from "./words.js";
/** @import { Rule, Rules, Suggestion, Visit } from "./types.js" */

/**
 * @param {string} camera
 * @param {AbortSignal} signal
 */
async function getSuggestions(camera, signal) {
  /** @type {{ suggestions: Suggestion[] }} */
  const { suggestions } = await get(`cameras/${camera}/suggestions`, signal);
  return suggestions;
}

/** A link for each checked camera that has an offer, for those who may take it. */
export class SuggestionLinks {
  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.element = h("div", { class: "stack" });
    /** @type {Map<string, number>} how often to ask; twice, as a verdict may still be on its way */
    this.due = new Map();
    /** @type {Set<string>} */
    const offering = new Set();
    repeat(signal, 2000, async () => {
      for (const [camera, times] of [...this.due]) {
        if (times > 1) this.due.set(camera, times - 1);
        else this.due.delete(camera);
        if ((await getSuggestions(camera, signal)).length) offering.add(camera);
        else offering.delete(camera);
      }
      const links = [...offering].map((camera) =>
        notice(
          "good",
          `False alarms of ${displayName(camera)} share a place. `,
          h("a", { href: `#/cameras/${camera}/suggestions` }, "Ignore it?"),
        ),
      );
      refill(this.element, ...links);
    });
  }

  /** @param {string} camera */
  check(camera) {
    if (may("admin") && knownCamera(camera)) this.due.set(camera, 2);
  }
}

/**
 * @param {string} camera
 * @param {Suggestion} suggestion
 * @param {string} proposed a name that is free
 * @param {AbortSignal} signal
 */
function saveForm(camera, { rule }, proposed, signal) {
  const name = h("input", { name: "name", value: proposed, required: true });
  Object.assign(name, { pattern: "[A-Za-z0-9_\\-]{1,64}", title: "Letters, digits, - and _" });
  const save = h("button", { class: "button primary", name: "save", disabled: true }, "Ignore it");
  const [preview, message] = [h("div"), h("div", { role: "alert" })];
  const form = h("form", { class: "row end" }, field("Name", name), save);
  // Nobody should silence a place before seeing what that costs.
  const tryIt = async () => {
    fill(preview, await previewOf(camera, rule, signal));
    save.disabled = false;
  };
  untilAnswered(signal, tryIt, (error) => refill(preview, notice("bad", sentence(error))));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    save.disabled = true;
    try {
      const options = { body: { points: rule.points }, headers: { "If-None-Match": "*" } };
      await request(`cameras/${camera}/ignores/${name.value}`, { method: "PUT", ...options });
      const link = h("a", { href: `#/cameras/${camera}/edit` }, "Adjust it");
      fill(message, notice("good", `Saved ${name.value}. `, link));
      form.hidden = true;
    } catch (error) {
      const taken = hasStatus(error, 412) && "The camera already has a shape of that name.";
      fill(message, notice("bad", taken || sentence(error)));
      save.disabled = false;
    }
  });
  return [form, message, preview];
}

/**
 * @param {string} camera
 * @param {Suggestion} suggestion
 * @param {Rule[]} rules in force
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function offer(camera, suggestion, rules, name, signal) {
  const stage = new Stage("The area on offer");
  const others = rules.flatMap((rule) => outline(rule, "faint"));
  stage.layer()([...others, ...outline({ ...suggestion.rule, name: "" }, "draft")]);
  stage.show(await getBackdrop(camera, signal));
  const title = `${plural(suggestion.incidents.length, "false alarm")} here`;
  const side = card(title, ...saveForm(camera, suggestion, name, signal));
  return h("div", { class: "split" }, stage.element, side);
}

/** @param {Visit} visit */
export function suggestionsView({ subject: camera, signal }) {
  const top = heading(cameraTrail(camera), "False alarms");
  if (!may("admin")) return [top, notice("warn", "Ignoring an area needs an admin's token.")];
  const content = h("div", { class: "stack" });
  const load = async () => {
    const suggestions = await getSuggestions(camera, signal);
    /** @type {Rules} */
    const { rules } = await get(`cameras/${camera}/rules`, signal);
    const used = rules.map(({ name }) => Number(name.match(/^false-alarms-(\d+)$/)?.[1] ?? 0));
    const offers = suggestions.map((each, index) =>
      offer(camera, each, rules, `false-alarms-${Math.max(0, ...used) + 1 + index}`, signal),
    );
    const none = "The incidents of the last 7 days that were marked false share no place.";
    fill(
      content,
      ...(await Promise.all(offers)),
      !offers.length && h("p", { class: "empty" }, none),
    );
  };
  untilAnswered(signal, load, (error) => refill(content, notice("bad", sentence(error))));
  return [top, content];
}
