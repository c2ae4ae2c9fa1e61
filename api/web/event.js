// One event with its evidence.
import { ApiError, get, getPicture, mediaAddress, request } from "./api.js";
import { card, facts, fill, h, heading, notice, refill } from "./dom.js";
import { displayName } from "./names.js";
import { repeat } from "./polling.js";
import { Stage, polyline } from "./stage.js";
import { classList, eventLength, eventTitle, moment, sentence, spoken } from "./words.js";
/** @import { VigilEvent, Visit } from "./types.js" */

/** A clip is complete this many seconds after its event's end. */
const SETTLING = 5;

/**
 * @param {VigilEvent} event
 * @param {AbortSignal} signal
 */
function player({ id, camera }, signal) {
  const path = `events/${id}/clip.mp4`;
  const address = () => mediaAddress(path);
  const video = h("video", { controls: true, autoplay: true, playsinline: true });
  video.muted = true;
  const trouble = h("div", { role: "alert" });
  const text = "This browser cannot play the clip; not all play H.265. Download it instead.";
  video.addEventListener("error", () => {
    if (video.getAttribute("src")?.startsWith(address())) refill(trouble, notice("warn", text));
  });
  video.addEventListener("loadeddata", () => refill(trouble));
  let [frames, countedAt] = ["", 0];

  /** @param {VigilEvent} event */
  async function follow({ end_time: endTime }) {
    if (frames && !video.ended && !video.error) return;
    // A growing clip is held at one size while it plays, or a seek would meet the wrong bytes.
    if (countedAt < (endTime ?? Infinity) + SETTLING) {
      const time = Date.now() / 1000;
      const { headers } = await request(path, { signal, headers: { Range: "bytes=0-0" } });
      [frames, countedAt] = [headers.get("X-Frames") ?? "", time];
    }
    const src = `${address()}&frames=${frames}`;
    // After an error, a new token in the address is worth a try too.
    if (video.error ? video.getAttribute("src") !== src : !video.src.endsWith(`=${frames}`))
      Object.assign(video, { src, currentTime: video.currentTime });
  }
  const download = h(
    "a",
    {
      class: "button",
      href: address(),
      download: `${camera}-${id}.mp4`,
    },
    "Download the clip",
  );
  download.addEventListener("click", () => (download.href = address()));
  return { parts: [video, trouble, h("div", { class: "row" }, download)], follow };
}

/** @param {VigilEvent} event */
function details(event) {
  return facts({
    Camera: h("a", { href: `#/cameras/${event.camera}` }, displayName(event.camera)),
    [event.type === "line" ? "Line" : "Zone"]: event.rule,
    Started: moment(event.start_time),
    Length: eventLength(event),
    Objects: event.objects.join(", "),
    Classes: classList(event.classes),
    Cause: event.detail.cause && sentence(event.detail.cause),
    "Ended by": event.detail.ended_by && spoken(event.detail.ended_by),
  });
}

/** @param {Visit} visit */
export function eventView({ subject: id, signal }) {
  const [top, about] = [h("div"), h("div")];
  const clip = h("div", { class: "stack" });
  const stage = new Stage("The event's best picture");
  const drawPaths = stage.layer();
  const picture = card("Best picture and paths", stage.element);
  picture.hidden = true;
  let [clipState, pictureState] = ["", ""];
  /** @type {ReturnType<typeof player> | null} */
  let playing = null;

  const update = async () => {
    /** @type {VigilEvent} */
    const event = await get(`events/${id}`, signal);
    refill(top, heading([["Events", "#/events"]], eventTitle(event)));
    refill(about, details(event));
    drawPaths((event.paths ?? []).map(({ points }) => polyline(points, "object")));
    if (clipState !== String(event.has_clip)) {
      clipState = String(event.has_clip);
      const none = h("p", { class: "card empty" }, "This event has no clip.");
      playing = event.has_clip ? player(event, signal) : null;
      fill(clip, ...(playing?.parts ?? [none]));
    }
    await playing?.follow(event);
    if (event.has_snapshot && pictureState !== String(event.end_time)) {
      stage.show(await getPicture(`events/${id}/snapshot.jpg`, signal));
      pictureState = String(event.end_time);
      picture.hidden = false;
    }
  };
  repeat(signal, 2000, update, (error) => {
    if (error instanceof ApiError && error.status && !clipState)
      refill(clip, notice("bad", sentence(error)));
  });
  refill(top, heading([["Events", "#/events"]], `Event ${id}`));
  return [
    top,
    h(
      "div",
      { class: "split" },
      clip,
      h("div", { class: "stack" }, card("Details", about), picture),
    ),
  ];
}
