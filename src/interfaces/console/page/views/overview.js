import { api, hasCode } from "../api.js";
import { isAdmin, isLimitedToScope } from "../caller.js";
import { h } from "../dom.js";
import { inWords } from "../failures.js";
import { clock, duration, number } from "../format.js";
import { badge, card, heading, notices } from "../parts.js";
import { hrefOf } from "../routing.js";
import { noOwners } from "./owners.js";

/** @import { Output } from "everkeep/client" */
/** @typedef {Output<"traffic">["minutes"][number]} Minute */

/** A verdict that cannot be renewed must not stay up, so a failure is shown in its place. */
export async function overviewView() {
  try {
    return await overview();
  } catch (error) {
    if (hasCode(error, "UNAUTHORIZED")) throw error;
    return [heading("Overview", "", badge("Unknown", "bad")), notices([inWords(error)])];
  }
}

async function overview() {
  const [owners, { reasons, runs, server }, traffic] = await Promise.all([
    api.listOwners({ page_size: 1 }),
    healthWithinReach(),
    isAdmin() && !isLimitedToScope() && api.traffic({ minutes: 60 }),
  ]);
  return [
    heading(
      "Overview",
      server ? `Everkeep ${server.version}` : "As far as your key reaches",
      reasons.length > 0 ? badge("Needs attention", "warning") : badge("Healthy", "good"),
    ),
    notices(reasons),
    h(
      ".tiles",
      tile("Users and agents", number(owners.total), hrefOf("owners")),
      traffic && tile("Mean answer, last hour", meanAnswer(traffic.minutes)),
      server && tile("Texts to embed", number(server.index.pending_vectors)),
      tile("Runs unfinished", number(runs.queued + runs.running), hrefOf("runs")),
      tile("Dead letters", number(runs.dead_letters), hrefOf("runs", { status: "dead_letter" })),
    ),
    owners.total === 0 && noOwners(),
    traffic && charts(traffic.minutes),
    server && capabilities(server.capabilities),
  ];
}

async function healthWithinReach() {
  if (isLimitedToScope()) {
    return await api.ownHealth().then((own) => ({ reasons: own.reasons, runs: own, server: null }));
  }
  const server = await api.health();
  // That is all that a key is told once it has been revoked.
  if (!server.version) await api.whoami();
  const reasons = Object.values(server).flatMap((part) =>
    typeof part === "object" && "reasons" in part && Array.isArray(part.reasons) ? part.reasons : []
  );
  return { reasons, runs: server.ome, server };
}

/** @param {string} label @param {string} value @param {string} [href] */
function tile(label, value, href) {
  return h(href ? "a.card.tile" : ".card.tile", { href }, h("span.muted", label), h("strong", value));
}

/** @param {Minute[]} minutes */
function meanAnswer(minutes) {
  const requests = minutes.reduce((sum, minute) => sum + minute.requests, 0);
  const spent = minutes.reduce((sum, minute) => sum + minute.requests * (minute.mean_request_ms ?? 0), 0);
  return requests > 0 ? duration(spent / requests) : "–";
}

/** @param {Minute[]} minutes */
function charts(minutes) {
  return h(
    ".columns",
    card(
      "Traffic from apps",
      minuteChart(minutes, {
        Searches: ({ searches }) => searches,
        Adds: ({ adds }) => adds,
        Other: ({ requests, searches, adds }) => requests - searches - adds,
      }, "No requests in the last hour"),
    ),
    card(
      "Model tokens",
      minuteChart(minutes, {
        Input: ({ input_tokens }) => input_tokens,
        Output: ({ output_tokens }) => output_tokens,
      }, "No chat model calls in the last hour"),
    ),
  );
}

/**
 * One stacked column a minute.
 * @param {Minute[]} minutes
 * @param {Record<string, (minute: Minute) => number>} series Each label, with the way to read its value.
 * @param {string} whenEmpty
 */
function minuteChart(minutes, series, whenEmpty) {
  const readers = Object.entries(series);
  const highest = Math.max(...minutes.map((minute) => readers.reduce((sum, [, read]) => sum + read(minute), 0)));
  const columns = minutes.map((minute) =>
    h(
      ".column",
      { title: `${clock(minute.starts_at)}  ${readers.map(([label, read]) => `${label} ${read(minute)}`).join(", ")}` },
      readers.map(([, read], at) => h(`.series${at}`, { style: { height: `${100 * read(minute) / highest}%` } })),
    )
  );
  const legend = readers.map(([label, read], at) =>
    h("span", h(`i.series${at}`), `${label} `, h("b", number(minutes.reduce((sum, minute) => sum + read(minute), 0))))
  );
  return h(
    ".chart",
    h(".row.legend", legend),
    h(".plot", highest > 0 ? [h("span.peak", `${number(highest)} a minute`), columns] : h("p.muted", whenEmpty)),
    h(".row.spread.muted.small", h("span", clock(minutes[0].starts_at)), h("span", "now")),
  );
}

/** @param {Output<"health">["capabilities"]} capabilities */
function capabilities({ embed, llm, rerank, multimodal_llm, parser }) {
  /** @param {string} name @param {boolean} isOn */
  const line = (name, isOn, remedy = "") =>
    h(".line", h("span.grow", name), !isOn && h("span.muted", remedy), isOn ? badge("On", "good") : badge("Off"));
  return card(
    "Capabilities",
    line("Search by meaning", embed, "Keyword search works meanwhile"),
    line("Reading files", parser),
    line("Narratives, facts, profiles, cases and skills", llm, "Set a chat model in [llm]"),
    line("Describing pictures and audio", multimodal_llm, "Set a model in [multimodal]"),
    line("Reranking", rerank, "Optional: set [rerank]"),
  );
}
