import { key } from "../api.js";
import { h, valuesOf } from "../dom.js";
import { field } from "../parts.js";
import { refresh } from "../routing.js";

/** Shown when the server has turned a request away, so any key that the tab has was refused. */
export function signInView() {
  /** @param {SubmitEvent} event */
  function onSubmit(event) {
    event.preventDefault();
    key.set(valuesOf(event.target).key.trim());
    refresh();
  }
  return h(
    "form.card.sign-in",
    { onSubmit },
    h("h1", "This server needs a key"),
    h("p.muted", "It is kept in this tab only. To make one, run this where the server is:"),
    h("pre", "everkeep keys create --access admin"),
    field("Key", h("input", { name: "key", type: "password", required: true, pattern: "\\s*[!-~]+\\s*" })),
    h(
      "p.problem",
      { role: "alert" },
      key.get() && "That key was refused. It is mistyped, revoked, or for another server.",
    ),
    h("button.primary", "Open the console"),
  );
}
