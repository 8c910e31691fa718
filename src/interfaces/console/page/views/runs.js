import { get, post, unlessForbidden } from "../api.js";
import { toast } from "../dialogs.js";
import { h } from "../dom.js";
import { counted, duration, moment, number, words } from "../format.js";
import { backLink, badge, button, card, empty, heading, notices, pager, table, tabs } from "../parts.js";
import { hrefOf, hrefWith, refresh } from "../routing.js";

const STATUSES = { "": "All", running: "Running", queued: "Waiting", success: "Done", dead_letter: "Dead letters" };
const TONES = { success: "good", running: "info", dead_letter: "bad", queued: "warning" };

const statusBadge = (status) => badge(words(status), TONES[status]);
const tokens = ({ input_tokens, output_tokens }) =>
  input_tokens > 0 ? `${number(input_tokens)} in, ${number(output_tokens)} out` : "";

export async function runsView({ status = "", strategy, page }) {
  const [{ total, items }, listed] = await Promise.all([
    get("/ome/runs", { status, strategy, page }),
    get("/ome/strategies").catch(unlessForbidden),
  ]);
  const rows = items.map((run) => [
    [
      h("a.strong", { href: hrefOf("run", { id: run.run_id }) }, run.strategy),
      run.error && h("p.muted.small", run.error),
    ],
    statusBadge(run.status),
    run.owner_id ?? run.session_id,
    moment(run.created_at),
    duration(run.duration_ms),
    tokens(run),
    action(run),
  ]);
  return [
    heading(
      "Runs",
      strategy
        ? ["Of ", strategy, " · ", h("a", { href: hrefWith({ strategy: "", page: "" }) }, "show all")]
        : "The background work that turns conversations into memory",
    ),
    notices(listed?.problems ?? []),
    tabs("status", STATUSES, status),
    total > 0 ? table(["Strategy", "Status", "For", "Queued", "Took", "Tokens", ""], rows) : empty(
      "No runs here",
      status === "dead_letter" ? "Nothing has given up." : "A run starts whenever a conversation closes.",
    ),
    pager(total, page),
    listed && card("Strategies", listed.strategies.map(strategyLine)),
  ];
}

function strategyLine({ name, description, enabled, paused }) {
  return h(
    ".line",
    h(".grow", h("a.strong", { href: hrefWith({ strategy: name, page: "" }) }, name), h("p.muted.small", description)),
    paused ? badge("Paused", "warning") : enabled ? badge("On", "good") : badge("Off"),
  );
}

function action({ run_id, status }) {
  const send = (verb, done) => () =>
    post(`/ome/runs/${run_id}/${verb}`).then(() => done, ({ message }) => message).then(toast).then(refresh);
  if (status === "dead_letter") return button("Retry", send("retry", "Queued again"));
  return (status === "queued" || status === "running") && button("Cancel", send("cancel", "Cancelled"), "quiet");
}

export async function runView({ id }) {
  const run = await get(`/ome/runs/${encodeURIComponent(id)}`);
  const steps = run.steps.map((
    step,
  ) => [step.name, moment(step.finished_at), duration(step.duration_ms), tokens(step)]);
  return [
    backLink(hrefOf("runs"), "Runs"),
    heading(
      run.strategy,
      `${moment(run.created_at)} · ${counted(run.attempts, "attempt")} · ${run.run_id}`,
      statusBadge(run.status),
      action(run),
    ),
    steps.length > 0
      ? table(["Step", "Finished", "Took", "Tokens"], steps)
      : empty("No steps", "This run has saved none."),
    run.failures.length > 0 && card("Failed attempts", run.failures.map((failure) => h("pre", failure))),
  ];
}
