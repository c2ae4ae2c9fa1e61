// One event with its evidence.
import { get, hasStatus } from "./api.js";
import { card, facts, h, heading, notice, refill } from "./dom.js";
import { Thumbnail } from "./listing.js";
import { displayName } from "./names.js";
import { Player } from "./player.js";
import { repeat } from "./polling.js";
import { classList, eventLength, eventTitle, moment, sentence, spoken } from "./words.js";
/** @import { Evidence, VigilEvent, Visit } from "./types.js" */

/** @param {VigilEvent} event */
function details(event) {
  const { camera, objects, incident } = event;
  const listed = objects.slice(0, 8).map((id) => `#${id}`);
  const review = `#/review?camera=${camera}&verdict=all&incident=${incident}`;
  return facts({
    Camera: h("a", { href: `#/cameras/${camera}` }, displayName(camera)),
    [event.type === "line" ? "Line" : "Zone"]: event.rule,
    Started: moment(event.start_time),
    Length: eventLength(event),
    Objects:
      objects.length > 0 &&
      `${objects.length} (${listed.join(", ")}${objects.length > listed.length ? ", …" : ""})`,
    Classes: classList(event.classes),
    Cause: event.detail.cause && sentence(event.detail.cause),
    "Ended by": event.detail.ended_by && spoken(event.detail.ended_by),
    "Part of": incident !== null && h("a", { href: review }, `Incident #${incident}`),
  });
}

/** @param {Visit} visit */
export function eventView({ subject: id, query, signal }) {
  const [top, trouble, about] = [h("div"), h("div", { role: "alert" }), h("div")];
  const player = new Player(`events/${id}`, "vigil.event-speed", signal);
  const thumbnail = new Thumbnail(signal);
  const picture = card("Best picture", thumbnail.element);
  const side = h("div", { class: "stack" }, card("Details", about), picture);
  const content = h("div", { class: "split", hidden: true }, player.element, side);

  const update = async () => {
    /** @type {VigilEvent & Evidence} */
    const event = await get(`events/${id}`, signal);
    refill(top, heading([["Events", "#/events"]], eventTitle(event)));
    refill(about, details(event));
    content.hidden = false;
    picture.hidden = !event.has_snapshot;
    if (event.has_snapshot)
      thumbnail.show(`events/${id}/snapshot.jpg?width=960&t=${event.end_time}`);
    // The incident also knows who else was in the picture.
    /** @type {Evidence} */
    const { paths } = event.incident ? await get(`incidents/${event.incident}`, signal) : event;
    const bystanders = paths.filter(({ object }) => !event.objects.includes(object));
    await player.update(
      { ...event, paths: [...event.paths, ...bystanders] },
      {
        time: Number(query.get("time")) || event.moment.time,
        object: Number(query.get("object")) || event.moment.object,
        rule: event.rule,
        region: query.get("region"),
      },
    );
    refill(trouble);
  };
  repeat(signal, 2000, update, (error) => {
    refill(trouble, !hasStatus(error, 0) && notice("bad", sentence(error)));
  });
  refill(top, heading([["Events", "#/events"]], `Event #${id}`));
  return [top, trouble, content];
}
