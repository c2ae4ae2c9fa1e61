// A still picture of a camera's scene to show its history on, also while it is offline or removed.
import { ApiError, get, getPicture } from "./api.js";
import { knownCamera } from "./names.js";
/** @import { VigilEvent } from "./types.js" */

/**
 * The learned background, or else the picture of a recent event, or else plain grey.
 * @param {string} camera
 * @param {AbortSignal} signal
 */
export async function getBackdrop(camera, signal) {
  try {
    if (knownCamera(camera)?.state === "online")
      return await getPicture(`cameras/${camera}/background.jpg`, signal);
  } catch (error) {
    if (!(error instanceof ApiError && error.status)) throw error;
  }
  /** @type {{ events: VigilEvent[] }} */
  const { events } = await get(`events?camera=${camera}&type=motion,line,enter&limit=20`, signal);
  const pictured = events.find((event) => event.has_snapshot);
  if (pictured)
    return getPicture(`events/${pictured.id}/snapshot.jpg?width=1280&overlay=off`, signal);
  const grey = new ImageData(16, 9);
  grey.data.fill(110);
  return createImageBitmap(grey);
}
