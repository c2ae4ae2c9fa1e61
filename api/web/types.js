// The parts of the API's documents that the page reads. /api/v1/openapi.json has all of them.

/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number, number]} Box */
/** @typedef {"zone" | "line" | "ignore"} RuleKind */

/**
 * @typedef {object} Camera
 * @property {string} name
 * @property {string} display_name
 * @property {string} state
 * @property {string | null} error
 * @property {string | null} config_error
 * @property {string | null} tamper
 * @property {number} width
 * @property {number} height
 * @property {number} fps
 * @property {string | null} codec
 * @property {string | null} backend
 * @property {string | null} decoder
 * @property {string | null} decoder_note
 * @property {boolean} stereo
 * @property {boolean} motion
 * @property {number} object_count
 * @property {string[] | null} classes
 * @property {number} frames_analyzed
 * @property {number} frames_dropped
 * @property {number} frames_damaged
 * @property {number} reconnects
 * @property {{ median: number, p99: number }} latency
 * @property {Record<string, number>} rejections
 */

/**
 * @typedef {object} TrackedObject
 * @property {number} id
 * @property {Box} box
 * @property {Point[]} path
 * @property {string | null} label
 * @property {number | null} confidence
 * @property {number} [distance_m]
 */

/**
 * @typedef {object} Tracks
 * @property {TrackedObject[]} objects
 * @property {{ box: Box, reason: string }[]} rejected
 * @property {{ object: number | null, x: number, y: number, dx: number, dy: number }[]} points
 */

/**
 * @typedef {object} VigilEvent
 * @property {number} id
 * @property {string} camera
 * @property {string} type
 * @property {string | null} rule
 * @property {number} start_time
 * @property {number | null} end_time
 * @property {number[]} objects
 * @property {string[]} classes
 * @property {{ direction?: string, kind?: string, cause?: string, ended_by?: string }} detail
 * @property {boolean} has_snapshot
 * @property {boolean} has_clip
 * @property {{ object: number, points: Point[] }[]} [paths]
 */

/** @typedef {{ name: string, kind: RuleKind, points: Point[] }} Shape */
/** @typedef {Shape & { etag: string } & Record<string, unknown>} Rule */
/** @typedef {{ rules: Rule[], editable: boolean }} Rules */

/**
 * @typedef {object} Counts
 * @property {number[]} times
 * @property {number} step
 * @property {Record<string, { left_to_right: number[], right_to_left: number[] }>} lines
 * @property {Record<string, { entries: number[], total_entries: number }>} zones
 */

/**
 * What a view is given.
 * @typedef {object} Visit
 * @property {string} subject the camera's name or the event's id in the address
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal aborted when the view is left
 */

export {};
