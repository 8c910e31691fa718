// What `recall` gives an app for a message. A field that is left empty is not sent, so the API's default holds.

import { correctEpisode, correctFact, correctMessage } from "../actions/correct.js";
import { forgetEpisode, forgetFact, forgetMessage } from "../actions/forget.js";
import { episodeAt } from "../actions/targets.js";
import { api, searchOnce } from "../api.js";
import { h } from "../dom.js";
import { counted, moment, words } from "../format.js";
import { badge, empty, field, filterForm, notices, parameterInput, searchBox } from "../parts.js";
import { hrefOf } from "../routing.js";

/** @import { Owner, Place } from "../routing.js" */
/** @typedef {import("everkeep/client").Output<"recall">["items"][number]} Item */

const SIGNALS_SHOWN = 5;

/** @param {Owner} owner @param {Place} place @param {number | undefined} version The owner's. */
export async function searchTab(owner, { query, as_of, max_tokens }, version) {
  const form = filterForm(
    "Search",
    searchBox("query", query, "What the user says next"),
    field("As of", parameterInput("as_of", as_of, { type: "date" })),
    field(
      "Token budget",
      parameterInput("max_tokens", max_tokens, { class: "narrow", type: "number", min: 1, placeholder: "Default" }),
    ),
  );
  if (!query) {
    return [
      form,
      empty("See what a prompt gets", "This is `recall`, as an app calls it, with the reason for each score."),
    ];
  }
  const request = { ...owner, query, as_of, max_tokens: max_tokens ? Number(max_tokens) : undefined, explain: true };
  const found = await searchOnce([request, version], () => api.recall(request));
  const summary = `${counted(found.items.length, "item")} in ${counted(found.tokens, "token")}: the prompt's context`;
  return [
    form,
    notices(found.notices),
    found.items.length > 0 ? h("details.card", h("summary", summary), h("pre", found.context)) : empty(
      max_tokens ? "Nothing related fits the budget" : "Nothing related",
      "A prompt would get no memory for this.",
    ),
    found.items.map((item) => result(owner, item)),
  ];
}

/** @param {Owner} owner @param {Item} item */
function result(owner, item) {
  const { kind, id, text, score, timestamp, session_id, sender_id, superseded_by, explain } = item;
  return h(
    ".card.result",
    { key: `${kind} ${session_id} ${id}` },
    h(
      ".stack",
      h(
        ".row",
        badge(words(kind), kind === "message" ? "plain" : "good"),
        superseded_by && badge("superseded", "warning"),
        sender_id && h("b", sender_id),
        h("span.muted.small", moment(timestamp)),
      ),
      h("p.text", text),
      h(".row", linkTo(owner, item), actionsOn(owner, item)),
    ),
    explain && score !== null && signals(score, explain),
  );
}

/** @param {Owner} owner @param {Item} item */
function linkTo(owner, { kind, id, episode_id }) {
  /** @param {string} href @param {string} text */
  const link = (href, text) => h("a.small.grow", { href }, text);
  if (kind === "profile") return link(hrefOf("owner", { ...owner, tab: "Profile" }), "Open the profile");
  if (kind.startsWith("agent_")) return link(hrefOf("memory", { ...owner, type: kind, id }), "Sources");
  if (!episode_id) return link(hrefOf("owner", { ...owner, only: "open" }), "Open conversations");
  return link(hrefOf("memory", { ...owner, type: "episode", id: episode_id }), "Its episode");
}

/** @param {Owner} owner @param {Item} item */
function actionsOn(owner, { kind, id, text, session_id, episode_id }) {
  if (kind === "fact") return [correctFact(owner, id), forgetFact(owner, id, { text })];
  if (kind === "episode") return [correctEpisode(owner, id), forgetEpisode(owner, id, { text })];
  if (kind !== "message" || !session_id) return null;
  const within = episode_id ? episodeAt(owner, episode_id) : undefined;
  return [correctMessage, forgetMessage].map((action) => action({ owner, session_id, id, within }));
}

/** The signals that moved the score most, either way. @param {number} score @param {Record<string, number>} explain */
function signals(score, explain) {
  const shares = Object.entries(explain).sort(([, a], [, b]) => Math.abs(b) - Math.abs(a)).slice(0, SIGNALS_SHOWN);
  return h(
    ".signals",
    [h("span", "score"), h("span"), h("strong", score.toFixed(2))],
    shares.map(([name, share]) => [
      h("span", words(name)),
      h(share < 0 ? "i.against" : "i", { style: { width: `${100 * Math.abs(share / shares[0][1])}%` } }),
      h("span", `${share > 0 ? "+" : ""}${share.toFixed(2)}`),
    ]),
  );
}
