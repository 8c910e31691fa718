import { render } from "preact";
import { frame, h, valuesOf } from "./dom.js";
import { inWords } from "./failures.js";
import { button } from "./parts.js";
import { go, refresh } from "./routing.js";

/** @import { Content } from "./dom.js" */

/** It fades by itself. @param {string} text */
function toast(text) {
  render(h("p", { key: performance.now() }, text), frame("#toast"));
}

/** Does something that needs no dialog, and says how it went. @param {() => Promise<string>} work */
export async function report(work) {
  toast(await work().catch(inWords));
  refresh();
}

/**
 * @typedef {object} Controls
 * @property {HTMLDialogElement} element
 * @property {() => void} redraw
 * @property {() => Promise<void>} reload Calls `load` again.
 *
 * @typedef {object} Question
 * @property {string} title
 * @property {string} action
 * @property {"primary" | "danger"} [tone]
 * @property {() => Promise<unknown>} [load] Gets what `content` needs.
 * @property {(controls: Controls) => Content} content
 * @property {(values: Record<string, string>, controls: Controls) => Promise<string | null>} submit Resolves to what
 *   the server did, or to null if the dialog has more to ask.
 * @property {() => Promise<string>} [cancel] Calls off a `submit`. Without it, one has to be waited for.
 * @property {string} [next] Where to go afterwards.
 */

/** A modal form. If it fails, it stays open with what was typed. @param {Question} question */
export function ask({ title, action, tone = "primary", load, content, submit, cancel, next }) {
  const element = document.body.appendChild(document.createElement("dialog"));
  /** @type {Controls} */
  const controls = { element, redraw, reload };
  /** @type {"loading" | "idle" | "submitting"} */
  let state = "idle";
  let isLoaded = !load;
  let isCancelled = false;
  let problem = "";

  /** @param {"loading" | "submitting"} busyWith @param {() => Promise<unknown>} work */
  async function attempt(busyWith, work) {
    [state, problem] = [busyWith, ""];
    redraw();
    await work().catch((error) => problem = inWords(error));
    state = "idle";
    redraw();
    // A browser lets a second Escape close any dialog.
    if (problem && busyWith === "submitting" && !element.open && !isCancelled) toast(problem);
  }

  async function reload() {
    if (load) await attempt("loading", () => load().then(() => isLoaded = true));
  }

  /** @param {SubmitEvent} event */
  async function onSubmit(event) {
    event.preventDefault();
    if (state !== "idle" || !isLoaded) return;
    await attempt("submitting", async () => {
      const outcome = await submit(valuesOf(event.target), controls);
      if (outcome === null || isCancelled) return;
      element.close();
      toast(outcome);
      if (next) go(next);
      else refresh();
    });
  }

  const mustWait = () => state === "submitting" && !cancel;

  function dismiss() {
    element.close();
    if (state !== "submitting" || !cancel) return;
    isCancelled = true;
    report(cancel);
  }

  function redraw() {
    const buttons = h(
      ".row.end",
      h("button", { type: "button", disabled: mustWait(), onClick: dismiss }, "Cancel"),
      !isLoaded && problem
        ? button("Try again", reload)
        : h(`button.${tone}`, { "aria-disabled": state !== "idle" }, action),
    );
    const body = isLoaded ? content(controls) : !problem && h("p.muted", "Loading…");
    render(
      h("form", { onSubmit }, h("h2", title), body, h("p.problem", { role: "alert" }, problem || null), buttons),
      element,
    );
  }

  element.ariaLabel = title;
  element.addEventListener("cancel", (event) => mustWait() ? event.preventDefault() : dismiss());
  // It asks about the page that was left. What is being submitted goes on, and says how it went.
  // The click that opens it may also change the place, by leaving a field, and that event comes later.
  const { hash } = location;
  const close = () => location.hash === hash || element.close();
  addEventListener("hashchange", close);
  element.onclose = () => {
    removeEventListener("hashchange", close);
    element.remove();
  };
  redraw();
  element.showModal();
  reload().then(() => /** @type {HTMLElement | null} */ (element.querySelector("[autofocus]"))?.focus());
}
