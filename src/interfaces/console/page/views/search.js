import { post } from "../api.js";
import { h } from "../dom.js";
import { counted, duration, moment, words } from "../format.js";
import { badge, empty, filterForm, notices, searchBox } from "../parts.js";
import { hrefOf } from "../routing.js";

const SIGNALS_SHOWN = 5;

export async function searchTab(owner, { query, as_of }) {
  const form = filterForm(
    "Search",
    searchBox("query", query, "Ask as you would ask a person"),
    h("input", { type: "date", name: "as_of", value: as_of ?? "", title: "As of this day", ariaLabel: "As of" }),
  );
  if (!query) {
    return [
      form,
      empty("Search by meaning", "Each result shows the signals that made its score. A date shows what held then."),
    ];
  }
  const started = performance.now();
  const found = await post("/memory/recall", {
    ...owner,
    query,
    as_of: as_of && `${as_of}T23:59:59`,
    explain: true,
    max_tokens: 4000,
  });
  if (found.items.length === 0) {
    return [form, notices(found.notices), empty("Nothing related", "No memory shares a word or a meaning with this.")];
  }
  return [
    form,
    notices(found.notices),
    h("p.muted.small", `${counted(found.items.length, "result")} in ${duration(performance.now() - started)}`),
    found.items.map((item) => result(owner, item)),
    h(
      "details.card",
      h("summary", `As context for a prompt: ${counted(found.tokens, "token")}`),
      h("pre", found.context),
    ),
  ];
}

function result(owner, { kind, text, score, timestamp, sender_id, episode_id, explain }) {
  return h(
    ".card.result",
    h(
      ".stack",
      h(
        ".row",
        badge(words(kind), kind === "message" ? "plain" : "good"),
        sender_id && h("b", sender_id),
        h("span.muted.small", moment(timestamp)),
      ),
      h("p.text", text),
      episode_id &&
        h("a.small", { href: hrefOf("memory", { ...owner, type: "episode", id: episode_id }) }, "Open its episode"),
    ),
    explain && signals(score, explain),
  );
}

/** The signals that moved the score most, either way. */
function signals(score, explain) {
  const shares = Object.entries(explain).sort(([, a], [, b]) => Math.abs(b) - Math.abs(a)).slice(0, SIGNALS_SHOWN);
  const bar = (share) =>
    h(share < 0 ? "i.against" : "i", { style: { width: `${100 * Math.abs(share / shares[0][1])}%` } });
  return h(
    ".signals",
    [h("span", "score"), h("span"), h("strong", score.toFixed(2))],
    shares.map((
      [name, share],
    ) => [h("span", words(name)), bar(share), h("span", `${share > 0 ? "+" : ""}${share.toFixed(2)}`)]),
  );
}
