// The parts of the API's documents that the page reads. /api/v1/openapi.json has all of them.

/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number, number]} Box */
/** @typedef {"zone" | "line" | "ignore" | "privacy"} RuleKind */

/**
 * @typedef {object} Camera
 * @property {string} name
 * @property {string} display_name
 * @property {string[]} tags
 * @property {string} state
 * @property {string | null} error
 * @property {string | null} config_error
 * @property {string | null} tamper
 * @property {number} width
 * @property {number} height
 * @property {number} fps
 * @property {string | null} codec
 * @property {string} clips_from
 * @property {{ error: string | null, width: number, height: number } | null} record_stream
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
 * @property {{ direction?: string, direction_name?: string, kind?: string, cause?: string, ended_by?: string }} detail
 * @property {boolean} has_snapshot
 * @property {boolean} has_clip
 * @property {Box | null} box
 * @property {number | null} incident
 * @property {Moment} moment
 */

/** @typedef {{ object: number | null, time: number }} Moment */
/** @typedef {{ object: number, points: Point[], times: number[], boxes: Box[] }} Path */
/** @typedef {{ time: number, clip_s: number, duration_s: number }} Span */
/** @typedef {"real" | "false" | null} Verdict */

/**
 * What one event and one incident both have.
 * @typedef {object} Evidence
 * @property {number} id
 * @property {string} camera
 * @property {number | null} end_time
 * @property {boolean} has_snapshot
 * @property {boolean} has_clip
 * @property {Path[]} paths
 * @property {Span[]} clip_spans
 */

/**
 * @typedef {object} Incident
 * @property {number} id
 * @property {string} camera
 * @property {number} start_time
 * @property {number | null} end_time
 * @property {number} event_count
 * @property {string[]} types
 * @property {string[]} rules
 * @property {string[]} classes
 * @property {boolean} has_snapshot
 * @property {Verdict} verdict
 * @property {Verdict} earlier_verdict
 * @property {string} note
 * @property {boolean} locked
 * @property {number} revision
 * @property {Moment & { event: number }} moment
 * @property {number} askedAt the page's own addition, by performance.now()
 */

/** @typedef {Incident & Evidence & { events: VigilEvent[] }} IncidentDetail */

/**
 * @typedef {object} Summary
 * @property {number} since
 * @property {number} until
 * @property {number} step
 * @property {number} total
 * @property {string[]} cameras
 * @property {Record<string, number>} [elsewhere] the shards of chosen cameras that are not here
 */

/** @typedef {Summary & { types: Record<string, number[]> }} EventSummary */
/** @typedef {Record<"none" | "real" | "false", number[]>} VerdictCounts */
/** @typedef {Summary & VerdictCounts & { unreviewed: number }} IncidentSummary */

/** @typedef {{ time: number, box: Box, reason: string }} Rejected */
/** @typedef {{ rejected: Rejected[], more: boolean, kept_since: number | null }} Rejections */
/** @typedef {{ rule: { kind: "ignore", points: Point[] }, incidents: number[] }} Suggestion */

/**
 * @typedef {object} Preview
 * @property {(VigilEvent & { picture: string | null })[]} events
 * @property {number} total
 * @property {string[]} caveats
 * @property {number} [real_incidents]
 */

/**
 * @typedef {object} Manifest
 * @property {string} camera
 * @property {number} until
 * @property {string} file
 * @property {number} bytes
 * @property {string} sha256
 * @property {number} duration_s
 * @property {unknown[]} gaps
 * @property {unknown[]} events
 * @property {number | null} continues_at
 * @property {string} video
 */

/**
 * @typedef {object} AuditEntry
 * @property {number} id
 * @property {number} time
 * @property {string | null} user
 * @property {string} via
 * @property {string | null} address
 * @property {string} action
 * @property {string | null} camera
 * @property {string | null} subject
 * @property {Record<string, unknown> | null} before
 * @property {Record<string, unknown> | null} after
 */

/** @typedef {{ name: string, kind: RuleKind, points: Point[] } & Record<string, unknown>} Shape */
/** @typedef {Shape & { etag: string }} Rule */
/** @typedef {{ rules: Rule[], editable: boolean }} Rules */

/**
 * @typedef {object} Counts
 * @property {number} since
 * @property {number} until
 * @property {number[]} times
 * @property {Record<string, { left_to_right: number[], right_to_left: number[], names?: Record<string, string> }>} lines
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
