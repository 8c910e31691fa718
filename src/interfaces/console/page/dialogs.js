import { h } from "./dom.js";
import { button } from "./parts.js";
import { go, refresh } from "./routing.js";

let toastTimer;

export function toast(text) {
  const element = document.querySelector("#toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.textContent = "", 4000);
}

/** A modal form. It stays open, showing the error, if `submit` fails; otherwise it goes to `next` or refreshes. */
export function ask({ title, content, action, tone = "primary", submit, done, next }) {
  const problem = h("p.problem", { role: "alert" });
  const confirm = h(`button.${tone}`, action);
  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      dialog.close();
      toast(done);
      if (next) go(next);
      else refresh();
    } catch (error) {
      problem.textContent = error.message;
      confirm.disabled = false;
    }
  }
  const buttons = h(".row.end", button("Cancel", () => dialog.close()), confirm);
  const dialog = h(
    "dialog",
    { onclose: () => dialog.remove() },
    h("form", { onsubmit }, h("h2", title), content, problem, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
}

export function forgetButton({ label = "Forget", tone = "quiet", what, consequence, submit, next }) {
  const content = h("p.muted", `${consequence} This cannot be undone.`);
  return button(
    label,
    () => ask({ title: `Forget ${what}?`, content, action: "Forget", tone: "danger", submit, done: "Forgotten", next }),
    tone,
  );
}
