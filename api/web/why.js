// Why was there no alarm? What a camera saw and rejected around a chosen time.
import { get, getPeriod, getPicture, hasStatus } from "./api.js";
import { getBackdrop } from "./backdrop.js";
import { card, field, fill, h, heading, keepInAddress, notice, refill } from "./dom.js";
import { select, timeInput } from "./dom.js";
import { eventList } from "./event_list.js";
import { cameraTrail } from "./names.js";
import { Latest, repeat } from "./polling.js";
import { Stage, label, outline, rectangle } from "./stage.js";
import { REJECTIONS, labelled, localText, moment, sentence, spoken, timeOfDay } from "./words.js";
/** @import { Rejected, Rejections, Rules, Visit } from "./types.js" */

/** @type {[seconds: string, label: string][]} */
const REACHES = [
  ["60", "1 minute"],
  ["300", "5 minutes"],
  ["1800", "30 minutes"],
  ["10800", "3 hours"],
];

/** @type {Record<string, string>} */
const MEANINGS = {
  small: "It was too small for the camera's sensitivity, or nearly so.",
  brief: "It was gone too soon, or was very fast for its size, like an insect or rain.",
  light: "It had no outline of its own, like a beam, a cloud or a lamp.",
  sway: "It went back and forth, like a branch or water.",
  incoherent: "It did not move as one body, like a shadow or a screen.",
  shake: "The camera was shaking.",
  damaged: "The video was corrupt, as after packet loss.",
};

/** @param {Rejected} candidate */
function reasonOf({ reason }) {
  return REJECTIONS[reason] ?? spoken(reason);
}

class Inquiry {
  /** @param {Visit} visit */
  constructor({ subject, query, signal }) {
    this.camera = subject;
    this.searching = new Latest(signal);
    this.picturing = new Latest(signal);
    this.reach = select("within", REACHES, query.get("within") ?? "300");
    this.reach.addEventListener("change", () => this.search());
    this.time = Number(query.get("time")) || Math.floor(Date.now() / 1000) - 120;
    this.around = timeInput("time", (time) => {
      this.time = Number(time) || this.time;
      this.search();
    });
    this.around.value = localText(this.time);
    this.stage = new Stage("The scene, with the rejected candidates");
    this.drawRules = this.stage.layer();
    this.drawBoxes = this.stage.layer();
    this.about = h("p", { class: "muted", role: "status" });
    this.list = h("div", { class: "stack" });
    this.events = h("div");
    /** @type {Rejected[]} */
    this.candidates = [];
    /** @type {Rejected | null} */
    this.chosen = null;
    repeat(signal, 30_000, async () => {
      /** @type {Rules} */
      const { rules } = await get(`cameras/${subject}/rules`, signal);
      this.drawRules(rules.flatMap((rule) => outline(rule, "faint")));
    });
  }

  /** @param {string} since a time in any form that the API takes */
  async searchAround(since) {
    const signal = this.searching.start();
    try {
      this.time = Math.floor((await getPeriod({ camera: this.camera, since }, signal)).since);
      this.around.value = localText(this.time);
      this.search();
    } catch (error) {
      if (signal.aborted) return;
      this.around.value = "";
      fill(this.list, notice("bad", labelled(error, { since: "Around" })));
    }
  }

  search() {
    const signal = this.searching.start();
    const reach = Number(this.reach.value);
    const period = { since: String(this.time - reach), until: String(this.time + reach) };
    keepInAddress({ time: String(this.time), within: this.reach.value });
    fill(this.list);
    this.candidates = [];
    this.choose(null);
    fill(
      this.events,
      eventList(new URLSearchParams({ camera: this.camera, ...period }), 8, signal),
    );
    const load = async () => {
      const path = `cameras/${this.camera}/rejected?${new URLSearchParams(period)}`;
      this.show(await get(path, signal), this.time - reach);
    };
    repeat(signal, 5000, load, (error) => refill(this.list, notice("bad", sentence(error))));
  }

  /**
   * @param {Rejections} reply
   * @param {number} since
   */
  show({ rejected, more, kept_since: keptSince }, since) {
    this.candidates = rejected;
    this.showBoxes();
    const rows = rejected.map((candidate) =>
      h(
        "button",
        { class: "rule rejected", click: () => this.choose(candidate) },
        h("strong", { class: "grow" }, reasonOf(candidate)),
        h("span", { class: "muted" }, timeOfDay(candidate.time)),
      ),
    );
    const notes = [
      !rows.length && "None of any size is on record for this time.",
      more && `These are the largest ${rows.length}. Choose a shorter time to see the rest.`,
      keptSince && keptSince > since && `The oldest that is kept is from ${moment(keptSince)}.`,
    ];
    refill(
      this.list,
      rows.length > 0 && h("div", { class: "candidates" }, ...rows),
      h("p", { class: "muted" }, notes.filter(Boolean).join(" ")),
    );
  }

  showBoxes() {
    const { chosen } = this;
    const all = this.candidates.map(({ box }) =>
      rectangle(box, chosen ? "rejected faint" : "rejected"),
    );
    const [x = 0, y = 0] = chosen?.box ?? [];
    const own = chosen
      ? [rectangle(chosen.box, "region"), label([x, y], reasonOf(chosen), "region")]
      : [];
    this.drawBoxes([...all, ...own]);
  }

  /**
   * Shows the video of that instant, which exists only if an event was recorded then.
   * @param {Rejected | null} candidate
   */
  choose(candidate) {
    this.chosen = candidate;
    this.showBoxes();
    const signal = this.picturing.start();
    const meaning = candidate
      ? `${moment(candidate.time)}. ${MEANINGS[candidate.reason] ?? ""}`
      : "Each box moved, but was judged not to be an object. Choose one to see why.";
    const load = async () => {
      const path = `cameras/${this.camera}/recorded.jpg?time=${candidate?.time}`;
      const recorded = await (candidate && getPicture(path, signal))?.catch((error) => {
        if (!hasStatus(error, 404)) throw error;
      });
      this.stage.show(recorded ?? (await getBackdrop(this.camera, signal)));
      const missing = candidate && !recorded ? " No video was kept of that instant." : "";
      refill(this.about, meaning + missing);
    };
    repeat(signal, 300_000, load, (error) => this.stage.fail(error));
  }
}

/** @param {Visit} visit */
export function whyView(visit) {
  const inquiry = new Inquiry(visit);
  const time = visit.query.get("time");
  if (time && !Number(time)) inquiry.searchAround(time);
  else inquiry.search();
  const { around, reach, stage, about, list, events } = inquiry;
  const form = h("div", { class: "filters" }, field("Around", around), field("Within", reach));
  const hint =
    "An event without an alert was held back by the mode or by its target's filters. An object without an event was outside the zones, or outside their schedule, sizes or classes.";
  const side = h(
    "div",
    { class: "stack" },
    card("Rejected candidates", list),
    card("Events at that time", events, h("p", { class: "muted" }, hint)),
  );
  return [
    heading(cameraTrail(visit.subject), "Why was there no alarm?"),
    h("section", { class: "card" }, form),
    h("div", { class: "split" }, h("div", { class: "stack" }, stage.element, about), side),
  ];
}
