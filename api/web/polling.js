// Keeping a view up to date, through failures and restarts of the daemon. The page opens no event
// stream: a browser has six connections to a host for all its windows, and each would hold one.
import { ApiError } from "./api.js";

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Runs `task` every `interval` milliseconds, never twice at once, and not while the tab is hidden.
 * @param {AbortSignal} signal
 * @param {number} interval
 * @param {() => Promise<unknown>} task
 * @param {(error: unknown) => void} [failed]
 */
export async function repeat(signal, interval, task, failed) {
  while (!signal.aborted) {
    let next = performance.now() + (document.hidden ? 300 : interval);
    try {
      if (!document.hidden) await task();
    } catch (error) {
      if (!signal.aborted) failed?.(error);
      next = performance.now() + 1000;
    }
    await sleep(next - performance.now());
  }
}

/**
 * Runs `task` until it has been answered, so that "does not answer" never outlasts an outage.
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} task
 * @param {(error: unknown) => void} [failed]
 */
export function untilAnswered(signal, task, failed) {
  const answered = new AbortController();
  const once = () => task().then(() => answered.abort());
  return repeat(AbortSignal.any([signal, answered.signal]), 0, once, (error) => {
    if (error instanceof ApiError && error.status && error.status < 500) answered.abort();
    failed?.(error);
  });
}

/**
 * repeat() for a live picture, which has failed as soon as it is late.
 * @type {typeof repeat}
 */
export function keepLive(signal, interval, task, failed) {
  const timed = () => {
    const late = setTimeout(() => signal.aborted || failed?.("The picture is late."), 3500);
    return task().finally(() => clearTimeout(late));
  };
  return repeat(signal, interval, timed, failed);
}

/** Work of which only the newest counts, such as the search for what was last typed. */
export class Latest {
  /** @param {AbortSignal} signal ends all of it */
  constructor(signal) {
    this.signal = signal;
    this.running = new AbortController();
  }

  stop() {
    this.running.abort();
  }

  /** Stops the work before, and returns the signal for the next. */
  start() {
    this.stop();
    this.running = new AbortController();
    return AbortSignal.any([this.signal, this.running.signal]);
  }
}
