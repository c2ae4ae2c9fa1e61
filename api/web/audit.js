// Who changed what, and when.
import { may } from "./api.js";
import { button, field, fill, h, heading, keepInAddress, notice, refill } from "./dom.js";
import { fetchList } from "./listing.js";
import { displayName } from "./names.js";
import { Latest, repeat } from "./polling.js";
import { labelled, moment } from "./words.js";
/** @import { AuditEntry, Visit } from "./types.js" */

const PAGE = 50;
const LABELS = { user: "Who", action: "Action", camera: "Camera", since: "From" };
/** @type {Record<string, string>} */
const EXAMPLES = { user: "ann", action: "rule.change", camera: "gate, tag:docks", since: "-7d" };
/** @type {Record<string, string>} */
const WAYS = { file: "An edit to a file", mqtt: "MQTT" };

/** @param {AuditEntry} entry */
function row({ time, user, via, address, action, camera, subject, before, after }) {
  const changed = Object.keys({ ...before, ...after }).filter(
    (key) => JSON.stringify(before?.[key]) !== JSON.stringify(after?.[key]),
  );
  const changes = changed.map((key) =>
    h(
      "li",
      {},
      `${key}: `,
      before && key in before && h("del", {}, String(before[key] ?? "none")),
      before && after && key in before && key in after && " → ",
      after && key in after && h("ins", {}, String(after[key] ?? "none")),
    ),
  );
  const what = [camera && displayName(camera), subject].filter(Boolean).join(" · ");
  return h(
    "li",
    { class: "entry" },
    h("span", { class: "muted" }, moment(time)),
    h("span", {}, user ?? WAYS[via] ?? via, " ", h("span", { class: "muted" }, address)),
    h("span", {}, h("strong", {}, action), ` ${what}`),
    h("ul", {}, ...changes),
  );
}

/** @param {Visit} visit */
export function auditView({ query: address, signal }) {
  const top = heading([], "Audit log");
  if (!may("admin")) return [top, notice("warn", "The audit log needs an admin's token.")];
  const query = new URLSearchParams([...address].filter(([name]) => Object.hasOwn(LABELS, name)));
  let shown = Math.max(Math.floor(Number(address.get("shown"))) || 0, PAGE);
  const loading = new Latest(signal);
  const [list, note] = [h("ul", { class: "audit" }), h("div", { class: "stack" })];
  const more = button("Show more", () => follow(shown + PAGE), { hidden: true });

  /** @param {number} count */
  function follow(count) {
    shown = count;
    keepInAddress({ ...Object.fromEntries(query), shown: count > PAGE ? String(count) : "" });
    const current = loading.start();
    const load = async () => {
      /** @type {{ items: AuditEntry[], more: boolean }} */
      const reply = await fetchList("audit", query, count, current, "entries");
      refill(list, ...reply.items.map(row));
      refill(note, !reply.items.length && h("p", { class: "muted" }, "No entries."));
      more.hidden = !reply.more;
    };
    repeat(current, 5000, load, (error) => refill(note, notice("bad", labelled(error, LABELS))));
  }
  const fields = Object.entries(LABELS).map(([name, label]) => {
    const placeholder = `such as ${EXAMPLES[name]}`;
    const input = h("input", { name, placeholder, value: query.get(name) ?? "" });
    input.addEventListener("change", () => {
      query.set(name, input.value.trim());
      fill(list);
      more.hidden = true;
      follow(PAGE);
    });
    return field(label, input);
  });
  follow(shown);
  const form = h("div", { class: "filters" }, ...fields);
  return [top, h("section", { class: "card" }, form, note, list, more)];
}
