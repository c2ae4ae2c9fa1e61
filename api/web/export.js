// A camera's period as one MP4, with a manifest that holds its SHA-256.
import { getPeriod, may, request } from "./api.js";
import { button, card, facts, field, fill, h, heading, keepInAddress } from "./dom.js";
import { notice, timeInput } from "./dom.js";
import { FILTER_LABELS } from "./filters.js";
import { cameraTrail } from "./names.js";
import { Latest } from "./polling.js";
import { keepDownloadKey } from "./session.js";
import { duration, labelled, localText, moment, plural, sentence } from "./words.js";
/** @import { Manifest, Visit } from "./types.js" */

/** For the checksum of what may be a gigabyte. */
const PATIENCE_MS = 5 * 60_000;

/**
 * @param {Blob} file
 * @param {string} name
 */
function save(file, name) {
  const href = URL.createObjectURL(file);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * The browser downloads it, straight to disk. A link cannot carry an operator's token, so the POST
 * sets a cookie that opens this one address.
 * @param {Manifest} manifest
 * @param {AbortSignal} signal
 */
async function download({ video, file }, signal) {
  const path = video.replace("/api/v1/", "");
  keepDownloadKey();
  await request(path, { method: "POST", signal });
  h("a", { href: `api/v1/${path}`, download: file }).click();
}

/**
 * @param {Blob} file the manifest, byte for byte as the daemon wrote it
 * @param {Manifest} manifest
 * @param {AbortSignal} signal
 */
function result(file, manifest, signal) {
  const { camera, gaps, continues_at: rest } = manifest;
  const message = h("div", { role: "alert" });
  const saveVideo = async () => {
    video.disabled = true;
    try {
      await download(manifest, signal);
      const text = "It is among the browser's downloads. You may leave this page.";
      fill(message, h("p", { class: "muted" }, text));
    } catch (error) {
      fill(message, notice("bad", sentence(error)));
    }
    video.disabled = false;
  };
  const video = button("Save the video", saveVideo, { class: "button primary", name: "video" });
  const saveManifest = () => save(file, manifest.file.replace(/mp4$/, "json"));
  const next = `#/cameras/${camera}/export?since=${rest}&until=${manifest.until}`;
  return card(
    manifest.file,
    facts({
      Video: `${duration(manifest.duration_s)}, ${(manifest.bytes / 1e6).toFixed(1)} MB`,
      Events: manifest.events.length.toLocaleString(),
      "Not recorded": gaps.length > 0 && `${plural(gaps.length, "gap")}, listed in the manifest`,
      "SHA-256": h("code", {}, manifest.sha256),
    }),
    rest !== null &&
      notice(
        "warn",
        `This file ends at ${moment(rest)}. `,
        h("a", { href: next }, "Export the rest"),
      ),
    h(
      "div",
      { class: "row" },
      video,
      button("Save the manifest", saveManifest, { name: "manifest" }),
    ),
    message,
  );
}

/** @param {Visit} visit */
export function exportView({ subject: camera, query, signal }) {
  const top = heading(cameraTrail(camera), "Export");
  if (!may("operator")) return [top, notice("warn", "Exporting needs an operator's token.")];
  const now = Math.ceil(Date.now() / 1000);
  const period = new URLSearchParams({
    since: query.get("since") ?? String(now - 3600),
    until: query.get("until") ?? String(now),
  });
  const preparing = new Latest(signal);
  const outcome = h("div", { class: "stack" });
  const fields = /** @type {const} */ (["since", "until"]).map((name) => {
    const input = timeInput(name, (time) => {
      period.set(name, time);
      keepInAddress({ [name]: time });
      preparing.stop();
      fill(outcome);
    });
    input.required = true;
    /** @param {number} time */
    const show = (time) => {
      period.set(name, String(time));
      input.value = localText(time);
    };
    const given = Number(period.get(name));
    if (given) show(given);
    else
      getPeriod({ camera, ...Object.fromEntries(period) }, signal).then(
        (times) => show(Math.floor(times[name])),
        (error) => fill(outcome, notice("bad", labelled(error, FILTER_LABELS))),
      );
    return field(FILTER_LABELS[name], input);
  });
  const hint = "vigil records around events only, so the file joins what was kept of the period.";
  const form = h(
    "form",
    { class: "card" },
    h("div", { class: "filters" }, ...fields),
    h("p", { class: "muted" }, hint),
    h("div", { class: "row" }, h("button", { class: "button", name: "prepare" }, "Prepare")),
  );
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const current = preparing.start();
    fill(outcome, h("p", { class: "muted" }, "Reading the video for its checksum."));
    try {
      const path = `cameras/${camera}/export.json?${period}`;
      const file = await (await request(path, { signal: current, patience: PATIENCE_MS })).blob();
      fill(outcome, result(file, JSON.parse(await file.text()), current));
    } catch (error) {
      if (!current.aborted) fill(outcome, notice("bad", labelled(error, FILTER_LABELS)));
    }
  });
  return [top, h("div", { class: "stack narrow" }, form, outcome)];
}
