import { get, request, unlessForbidden } from "../api.js";
import { minuteChart } from "../chart.js";
import { h } from "../dom.js";
import { duration, number } from "../format.js";
import { badge, card, heading, notices } from "../parts.js";
import { hrefOf } from "../routing.js";
import { noOwners } from "./owners.js";

export async function overviewView() {
  const [owners, health, traffic] = await Promise.all([
    get("/owners", { page_size: 1 }),
    request("GET", "/health"),
    get("/traffic", { minutes: 60 }).catch(unlessForbidden),
  ]);
  const reasons = Object.values(health).flatMap((part) => part.reasons ?? []);
  return [
    heading(
      "Overview",
      health.version ? `Everkeep ${health.version}` : "Your key shows one part of this server",
      badge(reasons.length > 0 ? "Needs attention" : "Healthy", reasons.length > 0 ? "warning" : "good"),
    ),
    notices(reasons),
    h(
      ".tiles",
      tile("Users and agents", number(owners.total), hrefOf("owners")),
      traffic && trafficTiles(traffic.minutes),
      health.ome && backlogTiles(health),
    ),
    owners.total === 0 && noOwners(),
    traffic && charts(traffic.minutes),
    health.capabilities && capabilities(health.capabilities),
  ];
}

function tile(label, value, href) {
  return h(href ? "a.card.tile" : ".card.tile", href ? { href } : {}, h("span.muted", label), h("strong", value));
}

function trafficTiles(minutes) {
  const requests = minutes.reduce((sum, minute) => sum + minute.requests, 0);
  const spent = minutes.reduce((sum, minute) => sum + minute.requests * minute.mean_request_ms, 0);
  return tile("Mean answer, last hour", requests > 0 ? duration(spent / requests) : "–");
}

function backlogTiles({ ome, index }) {
  return [
    tile("Texts to embed", number(index.pending_vectors)),
    tile("Runs waiting", number(ome.queued + ome.running), hrefOf("runs", { status: "queued" })),
    tile("Dead letters", number(ome.dead_letters), hrefOf("runs", { status: "dead_letter" })),
  ];
}

function charts(minutes) {
  const requests = {
    Searches: (minute) => minute.searches,
    Adds: (minute) => minute.adds,
    Other: (minute) => minute.requests - minute.searches - minute.adds,
  };
  const tokens = { Input: (minute) => minute.input_tokens, Output: (minute) => minute.output_tokens };
  return h(
    ".columns",
    card("Traffic", minuteChart(minutes, requests, "No requests in the last hour")),
    card("Model tokens", minuteChart(minutes, tokens, "No chat model calls in the last hour")),
  );
}

function capabilities({ embed, llm, rerank, multimodal_llm, parser }) {
  const rows = [
    ["Search by meaning", embed, "Keyword search works meanwhile"],
    ["Reading files", parser, ""],
    ["Narratives, facts, profiles, cases and skills", llm, "Set a chat model in [llm]"],
    ["Describing pictures and audio", multimodal_llm, "Set a model in [multimodal]"],
    ["Reranking", rerank, "Optional: set [rerank]"],
  ];
  return card(
    "Capabilities",
    rows.map(([name, isOn, remedy]) =>
      h(".line", h("span.grow", name), !isOn && h("span.muted", remedy), isOn ? badge("On", "good") : badge("Off"))
    ),
  );
}
