// The cameras as last listed, for the views whose documents give only a camera's own name.
import { get } from "./api.js";
/** @import { Camera } from "./types.js" */

/** @type {Map<string, Camera>} */
let known = new Map();

/** @param {AbortSignal} signal */
export async function listCameras(signal) {
  /** @type {{ cameras: Camera[] }} */
  const { cameras } = await get("cameras", signal);
  known = new Map(cameras.map((camera) => [camera.name, camera]));
  return cameras;
}

export function knownCameras() {
  return [...known.values()];
}

/**
 * History outlives cameras, so the name may be unknown.
 * @param {string} name
 */
export function knownCamera(name) {
  return known.get(name);
}

/** Each as a filter takes it, such as tag:docks. */
export function knownTags() {
  return [...new Set(knownCameras().flatMap(({ tags }) => tags))].sort().map((tag) => `tag:${tag}`);
}

/** @param {string} name */
export function displayName(name) {
  return knownCamera(name)?.display_name ?? name;
}

/**
 * The crumbs of a view below a camera's.
 * @param {string} name
 * @returns {[label: string, address: string][]}
 */
export function cameraTrail(name) {
  return [
    ["Cameras", "#/"],
    [displayName(name), `#/cameras/${name}`],
  ];
}
