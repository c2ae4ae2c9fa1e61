// The form beside a drawing: the rule's name and options, its tools, and undo.
import { button, card, chips, field, fill, h, notice, refill, select } from "./dom.js";
import { optionsFor, textOf } from "./rule_options.js";
import { write } from "./saving.js";
import { CLASSES, RULE_KINDS, screenWay, spoken } from "./words.js";
/** @import { Draft } from "./draft.js" */

/** @typedef {{ element: HTMLElement, show: () => void }} Part */

const WITHOUT_UNKNOWN =
  "Networks often fail in infrared and from above. Without Unknown, this rule misses whoever they cannot name.";
const PRIVACY =
  "From saving on, this area is black in every picture and clip, and nothing in it is tracked. Earlier evidence stays as it is. The camera restarts, and its clips take more CPU time and disk.";

/** @type {[string, string][]} */
const TOOLS = [
  ["draw", "Draw"],
  ["add", "Click to select"],
  ["remove", "Click to remove"],
];

/**
 * Setting the same value would move the caret, or the highlight of an open list.
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {string} value
 */
function setValue(control, value) {
  if (control.value !== value) control.value = value;
}

/**
 * @param {Draft} draft
 * @returns {Part}
 */
function nameField(draft) {
  const input = h("input", {
    name: "name",
    required: true,
    pattern: "[A-Za-z0-9_\\-]{1,64}",
    title: "Letters, digits, - and _",
    autocomplete: "off",
  });
  input.addEventListener("input", () => draft.change({ name: input.value }, input));
  return { element: field("Name", input), show: () => setValue(input, draft.now.name) };
}

/**
 * Choosing a first class also chooses "unknown", which is the safe way to filter.
 * @param {Draft} draft
 * @returns {Part}
 */
function classField(draft) {
  const chosen = () => CLASSES.filter((name) => textOf(draft, { key: "classes" }).includes(name));
  /** @param {string} toggled */
  const toggle = (toggled) => {
    const names = new Set(chosen().length || toggled === "unknown" ? chosen() : ["unknown"]);
    if (!names.delete(toggled)) names.add(toggled);
    draft.change({ typed: { ...draft.now.typed, classes: [...names].join(", ") } });
  };
  const boxes = CLASSES.map((value) =>
    h("input", { type: "checkbox", name: "classes", value, change: () => toggle(value) }),
  );
  const warning = h("div");
  const show = () => {
    const names = chosen();
    for (const box of boxes) box.checked = names.includes(box.value);
    const isRisky = names.length > 0 && !names.includes("unknown");
    refill(warning, isRisky && notice("warn", WITHOUT_UNKNOWN));
  };
  const title = "Only these classes; none for every object";
  const toggles = boxes.map((box) => h("label", { class: "chip" }, box, spoken(box.value)));
  const element = h(
    "div",
    { class: "field classes", role: "group", "aria-label": title },
    h("span", {}, title),
    h("div", { class: "toggles" }, ...toggles),
    warning,
  );
  return { element, show };
}

/**
 * @param {Draft} draft
 * @param {string} choice
 */
function choiceLabel(draft, choice) {
  if (draft.kind !== "line") return spoken(choice);
  if (choice === "both") return "Both ways";
  const name = textOf(draft, { key: `${choice}_name` }).trim();
  return `Only ${name || screenWay(draft.now.points, choice)}`;
}

/**
 * @param {Draft} draft
 * @returns {Part[]}
 */
function optionFields(draft) {
  return optionsFor(draft).map((option, index) => {
    const { key, choices, example } = option;
    const control = choices
      ? select(
          key,
          choices.map((choice) => [choice, choice]),
          "",
        )
      : h("input", { name: key, placeholder: example, autocomplete: "off" });
    control.addEventListener(choices ? "change" : "input", () =>
      draft.change({ typed: { ...draft.now.typed, [key]: control.value } }, !choices && control),
    );
    const label = h("span");
    const element = h("label", { class: "field" }, label, control);
    const show = () => {
      refill(label, optionsFor(draft)[index]?.label);
      for (const item of control.querySelectorAll("option"))
        refill(item, choiceLabel(draft, item.value));
      setValue(control, textOf(draft, option));
    };
    return { element, show };
  });
}

/**
 * @param {Draft} draft
 * @returns {Part}
 */
function optionsPart(draft) {
  const parts = optionFields(draft);
  const direction = parts.splice(0, draft.kind === "line" ? 3 : 0);
  const filters = parts.length ? [classField(draft), ...parts] : [];
  /** @param {Part[]} group */
  const grid = (group) => h("div", { class: "options" }, ...group.map((part) => part.element));
  const element = h(
    "div",
    { class: "stack" },
    direction.length > 0 && grid(direction),
    filters.length > 0 && h("details", {}, h("summary", {}, "Options"), grid(filters)),
  );
  return { element, show: () => [...direction, ...filters].forEach((part) => part.show()) };
}

/**
 * @param {Draft} draft
 * @returns {Part}
 */
function toolsPart(draft) {
  const choice = chips("tool", TOOLS, draft.tool, (tool) => {
    draft.tool = tool;
    draft.announce();
  });
  const undo = button("Undo", () => draft.step("undo"), { name: "undo" });
  const redo = button("Redo", () => draft.step("redo"), { name: "redo" });
  const clear = button("Clear", () => draft.draw([]), { name: "clear" });
  const show = () => {
    undo.disabled = !draft.past.length;
    redo.disabled = !draft.future.length;
    clear.disabled = !draft.now.points.length;
  };
  const steps = h("div", { class: "row" }, undo, redo, clear);
  return { element: h("div", { class: "stack" }, draft.kind !== "line" && choice, steps), show };
}

/**
 * Shows the draft's message, and leads to the field that it blames.
 * @param {Draft} draft
 * @param {HTMLFormElement} form
 * @returns {Part}
 */
function messagePart(draft, form) {
  const element = h("div", { role: "alert" });
  const show = () => {
    if (element.firstChild === draft.message) return;
    fill(element, draft.message);
    const blamed = draft.message instanceof HTMLElement && draft.message.dataset["key"];
    for (const control of form.querySelectorAll("input")) {
      control.ariaInvalid = control.name === blamed ? "true" : null;
      if (control.name !== blamed) continue;
      control.closest("details")?.setAttribute("open", "");
      control.focus();
    }
  };
  return { element, show };
}

/**
 * @param {Draft} draft
 * @param {{ save: () => unknown, cancel: () => unknown }} actions
 * @param {AbortSignal} signal
 */
export function ruleForm(draft, actions, signal) {
  const form = h("form");
  const name = nameField(draft);
  const parts = [toolsPart(draft), optionsPart(draft), messagePart(draft, form)];
  const save = h("button", { class: "button primary", name: "save" });
  const cancel = button("Cancel", actions.cancel, { name: "cancel" });
  const remove = button(
    "Delete",
    () => confirm(`Delete ${draft.saved?.name}?`) && write(draft, "DELETE"),
    { class: "button danger", name: "delete" },
  );
  const controls = h(
    "fieldset",
    { class: "stack" },
    name.element,
    draft.kind === "privacy" && h("p", { class: "muted" }, PRIVACY),
    ...parts.map((part) => part.element),
    h("div", { class: "row" }, save, cancel, remove),
  );
  const show = () => {
    controls.disabled = draft.busy;
    remove.hidden = !draft.saved;
    refill(save, draft.busy ? "Saving…" : "Save");
    for (const part of [name, ...parts]) part.show();
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    actions.save();
  });
  draft.addEventListener("change", show, { signal });
  fill(form, controls);
  show();
  return card(`${draft.saved ? "Change the" : "New"} ${RULE_KINDS[draft.kind]}`, form);
}
