// Draws the present place, and draws it again every few seconds. Preact changes only what differs, so the reader keeps
// their scroll, focus, selection and typing.

import { render } from "preact";
import { forgetSearch, hasCode, requestsSent } from "./api.js";
import { caller, identifyCaller } from "./caller.js";
import { frame, h } from "./dom.js";
import { explain, inWords } from "./failures.js";
import { empty } from "./parts.js";
import { lastVisitTo, noteLeaving, routeOf } from "./routing.js";
import { sidebar } from "./sidebar.js";
import { documentView } from "./views/document.js";
import { knowledgeView } from "./views/knowledge.js";
import { memoryView } from "./views/memory.js";
import { overviewView } from "./views/overview.js";
import { ownerView } from "./views/owner.js";
import { ownersView } from "./views/owners.js";
import { referenceView } from "./views/reference.js";
import { runsView, runView } from "./views/runs.js";
import { signInView } from "./views/sign_in.js";

/** @import { Content } from "./dom.js" */

const REFRESH_MS = 2000;
const SLOW_MS = 10_000;
/** A page that was slow to load waits this many times as long, up to `SLOW_MS`. */
const REST_FACTOR = 4;
/** The rest of a key's rate limit is left to the apps that share it. */
const SHARE_OF_LIMIT = 0.1;

/** @type {Map<string, (place: import("./routing.js").Place) => Promise<Content>>} */
const VIEWS = new Map(Object.entries({
  overview: overviewView,
  owners: ownersView,
  owner: ownerView,
  memory: memoryView,
  knowledge: knowledgeView,
  document: documentView,
  runs: runsView,
  run: runView,
  reference: referenceView,
}));

const [main, banner] = [frame("main"), frame("#banner")];
/** @type {{ href: string, failed: boolean } | undefined} */
let shown;
let isSignedIn = false;
let latest = 0;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

async function show() {
  const [turn, href, startedAt, sentBefore] = [++latest, location.hash, performance.now(), requestsSent];
  const { view, place } = routeOf(href);
  const isArrival = href !== shown?.href;
  main.ariaBusy = String(isArrival);
  if (isArrival) forgetSearch();
  if (isArrival && shown) noteLeaving(shown.href);
  after(SLOW_MS, () => warn("The server is slow to answer."));

  const { content, error } = await load(view, place);
  // A slow view must not replace one that was asked for after it.
  if (turn !== latest) return;
  isSignedIn &&= !hasCode(error, "UNAUTHORIZED");
  render(sidebar(view, isSignedIn ? caller : undefined), frame("aside"));
  clearTimeout(timer);
  main.ariaBusy = "false";
  if (hasCode(error, "UNAUTHORIZED")) return draw(href, signInView(), true);
  // The form in which the value was typed has to stay.
  if (hasCode(error, "INVALID_INPUT") && shown && !shown.failed && routeOf(shown.href).view === view) {
    return warn(inWords(error));
  }
  if (!error) draw(href, content, false);
  else if (isArrival || shown?.failed || hasCode(error, "NOT_FOUND")) draw(href, failure(error), true);
  else warn(inWords(error));

  after(pauseAfter(performance.now() - startedAt, requestsSent - sentBefore), showIfVisible);
}

/** @param {number} ms What loading the page took. @param {number} requests */
function pauseAfter(ms, requests) {
  const allowance = SHARE_OF_LIMIT * (caller?.key?.requests_per_minute ?? Infinity);
  return Math.max(REFRESH_MS, Math.min(REST_FACTOR * ms, SLOW_MS), 60_000 * requests / allowance);
}

/** @param {string} view @param {import("./routing.js").Place} place */
async function load(view, place) {
  try {
    if (!isSignedIn) await identifyCaller();
    isSignedIn = true;
    return { content: await (VIEWS.get(view) ?? overviewView)(place) };
  } catch (error) {
    return { error };
  }
}

/** @param {number} ms @param {() => void} action */
function after(ms, action) {
  clearTimeout(timer);
  timer = setTimeout(action, ms);
}

function showIfVisible() {
  if (!document.hidden) show();
}

/** What is shown stays, to be read and copied. @param {string} text */
function warn(text) {
  banner.textContent = `${text} What is shown may be out of date.`;
}

/** @param {unknown} error */
function failure(error) {
  const { what, remedy } = explain(error);
  return [h("h1", hasCode(error, "NOT_FOUND") ? "This is gone" : "This cannot be shown"), empty(what, remedy)];
}

/** @param {string} href @param {Content} content @param {boolean} failed */
function draw(href, content, failed) {
  const left = shown?.href;
  shown = { href, failed };
  render(h(".view", { key: failed || routeOf(href).view }, content), main);
  banner.textContent = "";
  // Stored text is kept out of the title, since the browser's history would keep it past an erasure.
  document.title = `${frame("aside [aria-current=page]")?.textContent ?? "Console"} · Everkeep`;
  if (left !== href) arrive(href, left);
}

/** Puts the reader where they were, if they are coming back. @param {string} href @param {string | undefined} left */
function arrive(href, left) {
  const isOtherView = left !== undefined && routeOf(left).view !== routeOf(href).view;
  // Only the entries of the browser's history that were shown before have a state.
  const visit = isOtherView || history.state ? lastVisitTo(href) : undefined;
  history.replaceState("shown", "");
  scrollTo(0, visit?.scroll ?? 0);
  if (!visit) main.querySelector("mark")?.scrollIntoView({ block: "center" });
  const link = [...main.querySelectorAll("a")].find((link) => link.getAttribute("href") === visit?.link);
  if (isOtherView) (link ?? main).focus({ preventScroll: true });
}

history.scrollRestoration = "manual";
addEventListener("hashchange", show);
addEventListener("refresh", forgetSearch);
addEventListener("refresh", show);
document.addEventListener("visibilitychange", showIfVisible);
show();
