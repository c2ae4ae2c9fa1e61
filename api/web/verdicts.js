// Verdicts show at once and are written in the order given, so a reviewer never waits for the link.
import { request } from "./api.js";
import { MAX_PAGE } from "./listing.js";
/** @import { Incident, Verdict } from "./types.js" */

let unwritten = 0;
addEventListener("beforeunload", (event) => unwritten && event.preventDefault());

export class Verdicts {
  /** @param {(error?: unknown) => void} settled called after each write */
  constructor(settled) {
    this.settled = settled;
    /** @type {Map<number, { verdict: Verdict, writtenAt: number }>} */
    this.given = new Map();
    /** @type {Incident[][]} the incidents of each step that can be undone, as they were before it */
    this.steps = [];
    this.writing = Promise.resolve();
  }

  /**
   * What the daemon said, unless it was asked before a verdict of ours was written.
   * @param {Incident} incident
   */
  of({ id, verdict, askedAt }) {
    const given = this.given.get(id);
    return given && given.writtenAt >= askedAt ? given.verdict : verdict;
  }

  /**
   * @param {Incident[]} incidents
   * @param {Verdict} verdict
   */
  give(incidents, verdict) {
    this.steps.push(incidents.map((each) => ({ ...each, verdict: this.of(each) })));
    this.write(incidents, verdict);
  }

  /** Takes back the last step, and returns its incidents. */
  undo() {
    const incidents = this.steps.pop() ?? [];
    for (const verdict of new Set(incidents.map((each) => each.verdict)))
      this.write(
        incidents.filter((each) => each.verdict === verdict),
        verdict,
      );
    return incidents;
  }

  /**
   * @param {Incident[]} incidents
   * @param {Verdict} verdict
   */
  write(incidents, verdict) {
    const given = { verdict, writtenAt: Infinity };
    for (const { id } of incidents) this.given.set(id, given);
    // With its revision, an incident that has grown since it was shown stays unreviewed.
    const shown = incidents.map(({ id, revision }) => ({ id, revision }));
    unwritten++;
    this.writing = this.writing.then(async () => {
      try {
        while (shown.length) {
          const body = { incidents: shown.splice(0, MAX_PAGE), verdict };
          await request("incidents", { method: "PUT", body });
        }
        given.writtenAt = performance.now();
        this.settled();
      } catch (error) {
        given.writtenAt = -Infinity;
        this.settled(error);
      } finally {
        unwritten--;
      }
    });
  }
}
