import { field, fill, h, notice } from "./dom.js";
import { signIn } from "./session.js";
import { sentence } from "./words.js";

/**
 * @param {string} reason why the last session ended, or empty
 * @param {() => void} done
 */
export function signInView(reason, done) {
  document.title = "Sign in · vigil";
  const token = h("input", {
    type: "password",
    name: "token",
    autocomplete: "current-password",
    required: true,
  });
  const remember = h("input", { type: "checkbox" });
  const message = h("div", { role: "alert" }, reason && notice("bad", reason));
  const form = h(
    "form",
    { class: "card stack" },
    h("img", { src: "static/icon.svg", alt: "", width: 44, height: 44 }),
    h("h1", {}, "Sign in to vigil"),
    h(
      "p",
      { class: "muted" },
      "The tokens are in the daemon's storage directory: ",
      h("code", {}, "admin.token"),
      " may edit, and ",
      h("code", {}, "viewer.token"),
      " may only look. ",
      h("code", {}, "vigil token add"),
      " makes one for a person.",
    ),
    // Password managers file a password under a name.
    h("input", { autocomplete: "username", value: "vigil", hidden: true }),
    field("Token", token),
    h("label", { class: "check" }, remember, "Stay signed in on this device"),
    message,
    h("button", { class: "button primary" }, "Sign in"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    signIn(token.value.trim(), remember.checked).then(done, (error) =>
      fill(message, notice("bad", sentence(error))),
    );
  });
  return h("main", { class: "sign-in" }, form);
}
