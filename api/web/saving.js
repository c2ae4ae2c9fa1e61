// Writing a draft to the camera's file. Whatever the answer is, the drawing stays.
import { hasStatus, request } from "./api.js";
import { button, h, notice } from "./dom.js";
import { versionOf } from "./draft.js";
import { faultNotice, optionsOf } from "./rule_options.js";
import { fraction } from "./stage.js";
/** @import { Draft } from "./draft.js" */
/** @import { Point, Rule, Rules } from "./types.js" */

const COLLECTIONS = { zone: "zones", line: "lines", ignore: "ignores", privacy: "privacy" };

/**
 * @param {Draft} draft
 * @param {string} name
 */
async function ruleInForce({ camera, kind }, name) {
  /** @type {Rules} */
  const { rules } = await (await request(`cameras/${camera}/rules`, {})).json();
  return rules.find((rule) => rule.name === name && rule.kind === kind);
}

/**
 * A save that got no answer may have been done, and would then look like somebody else's edit.
 * @param {Draft} draft
 */
async function catchUp(draft) {
  if (!draft.unanswered) return;
  const { name, points } = draft.unanswered;
  const rule = await ruleInForce(draft, name);
  const rounded = (/** @type {Point[]} */ outline) => String(outline.flat().map(fraction));
  if (rule && rounded(rule.points) === rounded(points)) draft.saved = rule;
  draft.unanswered = null;
}

/**
 * @param {Draft} draft
 * @param {Rule} theirs
 * @param {"PUT" | "DELETE"} method
 */
function conflict(draft, theirs, method) {
  const takeTheirs = () => {
    draft.saved = draft.original = theirs;
    draft.change(versionOf(theirs));
  };
  const insist = () => {
    draft.saved = draft.original = theirs;
    write(draft, method);
  };
  const text = `${theirs.name} was changed in the camera's file after you opened it. Nothing was overwritten.`;
  return notice(
    "bad",
    h("p", {}, text),
    h(
      "div",
      { class: "row" },
      button("Load the file's version", takeTheirs, { name: "theirs" }),
      button(method === "PUT" ? "Save mine" : "Delete it", insist, { name: "mine" }),
    ),
  );
}

/**
 * @param {Draft} draft
 * @param {"PUT" | "DELETE"} method
 * @returns {Promise<Node | null>} why it was not done
 */
async function send(draft, method) {
  const { name, points } = draft.now;
  await catchUp(draft);
  const { camera, kind, saved } = draft;
  try {
    await request(`cameras/${camera}/${COLLECTIONS[kind]}/${saved?.name ?? name}`, {
      method,
      body: method === "PUT" ? { ...optionsOf(draft, !saved), name, points } : undefined,
      headers: saved ? { "If-Match": saved.etag } : { "If-None-Match": "*" },
    });
    return null;
  } catch (error) {
    if (hasStatus(error, 0) && method === "PUT") draft.unanswered = draft.now;
    if (!hasStatus(error, 412) && !(saved && hasStatus(error, 404))) throw error;
  }
  if (!saved)
    return notice("bad", `The camera already has a shape named ${name}. Choose another name.`);
  const theirs = await ruleInForce(draft, saved.name);
  if (theirs) return conflict(draft, theirs, method);
  if (method === "DELETE") return null;
  draft.saved = null;
  const text = `${saved.name} was deleted from the camera's file after you opened it. Your drawing is kept, and Save adds it again.`;
  return notice("warn", text);
}

/**
 * @param {Draft} draft
 * @param {"PUT" | "DELETE"} method
 */
export async function write(draft, method) {
  if (draft.busy) return;
  if (method === "PUT" && !draft.isDrawn) {
    const needed = draft.kind === "line" ? "both ends" : "at least 3 corners";
    return draft.announce(notice("warn", `Mark ${needed} on the picture first.`));
  }
  draft.busy = true;
  draft.announce();
  const failure = await send(draft, method).catch((error) => faultNotice(draft, error));
  draft.busy = false;
  const outcome = method === "PUT" ? `Saved ${draft.now.name}.` : `Deleted ${draft.saved?.name}.`;
  if (failure) draft.announce(failure);
  else draft.close(notice("good", outcome));
}
