import { api } from "../api.js";
import { isAdmin, isLimitedToScope } from "../caller.js";
import { report } from "../dialogs.js";
import { h } from "../dom.js";
import { counted, duration, moment, number, words } from "../format.js";
import { backLink, badge, button, card, empty, heading, notices, pager, table, tabs } from "../parts.js";
import { hrefBackTo, hrefOf, hrefWith, pageOf } from "../routing.js";

/** @import { Output } from "everkeep/client" */
/** @import { Place } from "../routing.js" */
/** @typedef {Output<"listRuns">["items"][number]} Run */

/** @type {[string, string][]} */
const TABS = [
  ["", "All"],
  ["running", "Running"],
  ["queued", "Waiting"],
  ["success", "Done"],
  ["dead_letter", "Dead letters"],
];
const TONES = { success: "good", running: "info", dead_letter: "bad", queued: "warning", cancelled: "plain" };

/** @param {Run} run */
const statusBadge = ({ status }) => badge(words(status), TONES[status]);
/** @param {Pick<Run, "input_tokens" | "output_tokens">} costs */
const tokens = ({ input_tokens, output_tokens }) =>
  input_tokens > 0 && `${number(input_tokens)} in, ${number(output_tokens)} out`;

/** @param {Run} run */
const problemOf = ({ status, error }) =>
  error ?? (status === "dead_letter" ? "Its error went in an erasure, since it may have quoted the text." : null);

/** @param {Place} place */
export async function runsView(place) {
  const { strategy } = place;
  const status = /** @type {Run["status"] | undefined} */ (place.status);
  const [{ total, items }, listed] = await Promise.all([
    api.listRuns({ status, strategy, page: pageOf(place) }),
    !isLimitedToScope() && api.listStrategies(),
  ]);
  const rows = items.map((run) => ({
    key: run.run_id,
    cells: [
      [h("a.strong", { href: hrefOf("run", { id: run.run_id }) }, run.strategy), h("p.muted.small", problemOf(run))],
      statusBadge(run),
      run.owner_id ?? run.session_id,
      moment(run.created_at),
      duration(run.duration_ms) || null,
      tokens(run),
      actionsOn(run),
    ],
  }));
  return [
    heading(
      "Runs",
      strategy
        ? ["Of ", strategy, " · ", h("a", { href: hrefWith({ strategy: "", page: "" }) }, "show all")]
        : "The background work that turns conversations into memory",
    ),
    listed && notices(listed.problems),
    tabs("status", TABS, status ?? ""),
    total > 0 ? table(["Strategy", "Status", "For", "Queued", "Took", "Tokens", ""], rows) : empty(
      "No runs here",
      status === "dead_letter" ? "Nothing has given up." : "A run starts whenever a conversation closes.",
    ),
    pager(total, pageOf(place)),
    listed && card("Strategies", listed.strategies.map(strategyLine)),
  ];
}

/** @param {Output<"listStrategies">["strategies"][number]} strategy */
function strategyLine({ name, description, enabled, paused }) {
  return h(
    ".line",
    h(".grow", h("a.strong", { href: hrefWith({ strategy: name, page: "" }) }, name), h("p.muted.small", description)),
    paused ? badge("Paused", "warning") : enabled ? badge("On", "good") : badge("Off"),
  );
}

/** @param {Run} run */
function actionsOn({ run_id, status }) {
  if (!isAdmin() || status === "success" || status === "cancelled") return null;
  /** @param {string} label @param {typeof api.retryRun} call */
  const action = (label, call) =>
    button(label, () => report(async () => `The run is now: ${words((await call({ run_id })).status)}.`));
  return h(
    ".row",
    status === "dead_letter"
      ? [action("Retry", api.retryRun), action("Dismiss", api.cancelRun)]
      : action("Cancel", api.cancelRun),
  );
}

/** @param {Place} place */
export async function runView({ id = "" }) {
  const run = await api.getRun({ run_id: id });
  const steps = run.steps.map((step) => ({
    key: step.name,
    cells: [step.name, moment(step.finished_at), duration(step.duration_ms), tokens(step)],
  }));
  const waits = run.waits.map(({ name, event, until }) =>
    `${name} waits${event ? ` for ${event}` : ""}${until ? ` until ${moment(until)}` : ""}`
  );
  return [
    backLink(hrefBackTo("runs"), "Runs"),
    heading(
      run.strategy,
      `${moment(run.created_at)} · ${counted(run.attempts, "attempt")} · ${run.run_id}`,
      statusBadge(run),
      actionsOn(run),
    ),
    notices([problemOf(run) ?? [], waits].flat()),
    steps.length > 0
      ? table(["Step", "Finished", "Took", "Tokens"], steps)
      : empty("No steps", "This run has saved none."),
    run.failures.length > 0 && card("Failed attempts", run.failures.map((failure) => h("pre", failure))),
  ];
}
