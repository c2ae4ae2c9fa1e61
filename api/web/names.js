// The cameras' display names, for the views whose documents give only a camera's own name.
import { get } from "./api.js";
/** @import { Camera } from "./types.js" */

/** @type {Map<string, string>} */
let names = new Map();

/** @param {AbortSignal} signal */
export async function listCameras(signal) {
  /** @type {{ cameras: Camera[] }} */
  const { cameras } = await get("cameras", signal);
  names = new Map(cameras.map(({ name, display_name }) => [name, display_name]));
  return cameras;
}

/**
 * As of the last listCameras(). History outlives cameras, so the name may be unknown.
 * @param {string} name
 */
export function displayName(name) {
  return names.get(name) ?? name;
}
