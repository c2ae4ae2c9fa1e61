// Keeping a clip in a <video>: while it grows, and through failures of the link.
import { connection, mediaAddress, request } from "./api.js";
import { h, notice, refill } from "./dom.js";
import { sentence } from "./words.js";

/** A clip is complete this many seconds after its subject's end. */
const SETTLING_S = 5;

export class Clip {
  /**
   * @param {string} path
   * @param {AbortSignal} signal
   */
  constructor(path, signal) {
    this.path = path;
    this.signal = signal;
    this.video = h("video", { controls: true, autoplay: true, playsinline: true });
    this.video.muted = true;
    this.trouble = h("div", { role: "alert" });
    /** A growing clip is held at one size while it plays, or a seek would meet the wrong bytes. */
    this.frames = "";
    this.countedAt = 0;
    /** Where to play from once it is loaded. */
    this.position = 0;
    /** Failures to play bytes that could be fetched. */
    this.refusals = 0;
    const { video } = this;
    video.addEventListener("loadedmetadata", () => (video.currentTime = this.position));
    video.addEventListener("loadeddata", () => refill(this.trouble));
    video.addEventListener("ended", () => (this.refusals = 0));
    // A video that waits on a dead connection raises no error.
    const recover = () => {
      this.refusals = 0;
      if (this.frames && video.readyState < video.HAVE_FUTURE_DATA && !video.ended) this.load();
    };
    connection.addEventListener("reachable", recover, { signal });
    signal.addEventListener("abort", () => {
      video.removeAttribute("src");
      video.load();
    });
  }

  load() {
    if (this.video.readyState) this.position = this.video.currentTime;
    this.video.src = `${mediaAddress(this.path)}&frames=${this.frames}`;
  }

  /** @param {number} position seconds */
  playFrom(position) {
    this.position = position;
    if (!this.video.readyState) return;
    this.video.currentTime = position;
    this.video.play().catch(() => {});
  }

  /**
   * Call this every few seconds.
   * @param {number | null} endTime of the event or incident
   */
  async follow(endTime) {
    const { video, signal } = this;
    if (this.frames && !video.ended && !video.error) return;
    if (!video.error && this.countedAt > (endTime ?? Infinity) + SETTLING_S) return;
    if (video.error && this.refusals > 1) return this.refused();
    const probe = request(this.path, { signal, headers: { Range: "bytes=0-0" } });
    const { headers } = await probe.catch((error) => {
      this.refusals = 0;
      refill(this.trouble, notice("bad", `The clip could not be fetched. ${sentence(error)}`));
      return { headers: null };
    });
    if (!headers) return;
    refill(this.trouble);
    const before = this.frames;
    this.frames = headers.get("X-Frames") ?? "";
    this.countedAt = Date.parse(headers.get("Date") ?? "") / 1000;
    // A browser gives the same error for a cut link, an old token and a format that it lacks.
    if (video.error) this.refusals++;
    if (video.error || this.frames !== before) this.load();
  }

  refused() {
    const lacksHevc = !this.video.canPlayType('video/mp4; codecs="hvc1.1.6.L93.B0"');
    const why = lacksHevc ? " It has no decoder for H.265, which many cameras send." : "";
    const text = `This browser cannot play the clip.${why} Download it instead.`;
    refill(this.trouble, notice("warn", text));
  }
}
