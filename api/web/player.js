// The evidence of an event or an incident: its clip, opened at the moment that matters, with the
// rule and the responsible object drawn apart from bystanders.
import { get, getPicture, hasStatus, mediaAddress } from "./api.js";
import { Clip } from "./clip.js";
import { button, chips, h, refill } from "./dom.js";
import { knownCamera } from "./names.js";
import { regionShapes } from "./region.js";
import { Stage, label, outline, polyline, rectangle } from "./stage.js";
import { moment } from "./words.js";
/** @import { Box, Evidence, Path, Rule, Rules, Span } from "./types.js" */

/**
 * @typedef {object} Focus
 * @property {number} time
 * @property {number | null} object the responsible one
 * @property {string | null} rule
 * @property {string | null} [region]
 */

/** The clip starts this many seconds before the moment, so that it is seen to happen. */
const LEAD_S = 1.5;
const SPEEDS = ["1", "2", "4", "8"];

/**
 * @param {Span[]} spans
 * @param {number} time Unix seconds
 */
function positionOf(spans, time) {
  const span = spans.findLast((each) => each.time <= time);
  return span ? span.clip_s + Math.min(time - span.time, span.duration_s) : 0;
}

/**
 * @param {Span[]} spans
 * @param {number} position seconds into the clip
 */
function timeOf(spans, position) {
  const span = spans.findLast((each) => each.clip_s <= position) ?? spans[0];
  return span ? span.time + position - span.clip_s : NaN;
}

/**
 * @param {Path} path
 * @param {number} time
 * @returns {Box | undefined} nothing before and after the path
 */
function boxAt({ times, boxes }, time) {
  const next = times.findIndex((each) => each > time);
  const [from, to, start = 0, end = 0] = [
    boxes[next - 1],
    boxes[next],
    times[next - 1],
    times[next],
  ];
  const share = (time - start) / (end - start);
  return to && /** @type {Box} */ (from?.map((value, i) => value + share * ((to[i] ?? 0) - value)));
}

export class Player {
  /**
   * @param {string} path such as events/4
   * @param {string} speedKey where the chosen speed is remembered
   * @param {AbortSignal} signal
   */
  constructor(path, speedKey, signal) {
    this.path = path;
    this.speedKey = speedKey;
    this.signal = signal;
    /** @type {Evidence | null} */
    this.subject = null;
    /** @type {Focus | null} */
    this.focus = null;
    /** @type {Rule[] | null} */
    this.rules = null;
    this.pictured = "";
    this.clip = new Clip(`${path}/clip.mp4`, signal);
    const { video } = this.clip;
    this.stage = new Stage("The best picture");
    this.stage.canvas.after(video);
    this.drawScene = this.stage.layer();
    this.drawObjects = this.stage.layer();
    this.clock = h("span", { class: "muted grow clock" });
    this.speeds = chips(
      "speed",
      SPEEDS.map((speed) => [speed, `${speed}×`]),
      "",
      (speed) => this.setSpeed(speed),
    );
    this.useSpeed(SPEEDS.find((speed) => speed === localStorage.getItem(speedKey)) ?? "1");
    this.download = h("a", { class: "button" }, "Download");
    const replay = button("Go to the moment", () => this.replay(), { name: "moment" });
    this.tools = h("div", { class: "row" }, this.clock, this.speeds, replay, this.download);
    const screen = h("div", { class: "screen" }, this.stage.element);
    this.element = h("div", { class: "stack" }, screen, this.clip.trouble, this.tools);

    /** Of the frame on the screen. On a slow device `currentTime` runs ahead of it. */
    this.position = NaN;
    /** @type {VideoFrameRequestCallback} */
    const shown = (_, { mediaTime }) => {
      this.position = mediaTime;
      this.showObjects();
      video.requestVideoFrameCallback(shown);
    };
    video.requestVideoFrameCallback(shown);
    video.addEventListener("loadeddata", () => {
      this.stage.setShape(video.videoWidth / video.videoHeight);
      this.stage.element.classList.add("playing");
    });
  }

  /** @param {string} speed */
  setSpeed(speed) {
    localStorage.setItem(this.speedKey, speed);
    this.useSpeed(speed);
  }

  /** @param {string} speed */
  useSpeed(speed) {
    for (const radio of this.speeds.querySelectorAll("input"))
      radio.checked = radio.value === speed;
    this.clip.video.playbackRate = this.clip.video.defaultPlaybackRate = Number(speed);
  }

  nextSpeed() {
    this.setSpeed(SPEEDS.find((speed) => Number(speed) > this.clip.video.playbackRate) ?? "1");
  }

  togglePause() {
    const { video } = this.clip;
    if (video.paused) video.play().catch(() => {});
    else video.pause();
  }

  /** @param {Focus} focus */
  goTo(focus) {
    this.focus = focus;
    this.showScene();
    this.replay();
  }

  replay() {
    const position = positionOf(this.subject?.clip_spans ?? [], this.focus?.time ?? 0);
    this.clip.playFrom(Math.max(position - LEAD_S, 0));
  }

  /**
   * Call this every few seconds.
   * @param {Evidence} subject
   * @param {Focus} focus where to open; later ones are not followed
   */
  async update(subject, focus) {
    const hadVideo = this.subject?.clip_spans.length;
    this.subject = subject;
    if (!hadVideo) this.goTo(this.focus ?? focus);
    this.showObjects();
    const { id, camera, has_clip, has_snapshot, end_time } = subject;
    this.download.href = mediaAddress(this.clip.path);
    this.download.download = `${camera}-${id}.mp4`;
    this.element.classList.toggle("clipless", !has_clip);
    if (!has_clip) refill(this.clock, end_time ? "No video was kept." : "No video yet.");
    if (!has_clip && !has_snapshot) this.stage.fail("There is no picture.");
    else this.stage.uncover();
    await Promise.all([
      has_clip && this.clip.follow(end_time),
      has_snapshot && this.showPicture(`${this.path}/snapshot.jpg?width=1280&t=${end_time}`),
      !this.rules && knownCamera(camera) && this.loadRules(camera),
    ]);
  }

  /**
   * It shows until the clip does, and where there is none.
   * @param {string} path
   */
  async showPicture(path) {
    if (path === this.pictured || this.clip.video.readyState) return;
    this.stage.show(await getPicture(path, this.signal));
    this.pictured = path;
  }

  /** @param {string} camera */
  async loadRules(camera) {
    try {
      this.rules = /** @type {Rules} */ (await get(`cameras/${camera}/rules`, this.signal)).rules;
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      this.rules = [];
    }
    this.showScene();
  }

  showScene() {
    const rule = this.rules?.find(({ name }) => name === this.focus?.rule);
    this.drawScene([...(rule ? outline(rule) : []), ...regionShapes(this.focus?.region ?? null)]);
  }

  showObjects() {
    const { paths = [], clip_spans: spans = [] } = this.subject ?? {};
    const time = timeOf(spans, this.position);
    if (time) refill(this.clock, moment(time));
    const parts = paths.flatMap((path) => {
      const box = boxAt(path, time);
      if (path.object !== this.focus?.object) return box ? [rectangle(box, "bystander")] : [];
      const name = box && label([box[0], box[1]], `#${path.object}`, "object");
      return [polyline(path.points, "object"), ...(name ? [rectangle(box, "object"), name] : [])];
    });
    this.drawObjects(parts);
  }
}
