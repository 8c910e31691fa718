import { post } from "../api.js";
import { ask, forgetButton } from "../dialogs.js";
import { h } from "../dom.js";
import { moment, words } from "../format.js";
import { backLink, badge, button, card, field, heading } from "../parts.js";
import { hrefOf, ownerOf, scopeOf } from "../routing.js";

const TITLES = {
  atomic_fact: "A fact",
  profile: "A profile item",
  agent_case: "A case",
  agent_skill: "A skill",
  episode: "An open chat",
};

/** One memory beside the messages that it came from, and what has happened to it. */
export async function memoryView(place) {
  const { type, id, item_id } = place;
  const owner = ownerOf(place);
  const { episode, text, messages, history } = await post("/memory/provenance", {
    ...scopeOf(owner),
    memory_type: type,
    memory_id: id,
    item_id,
  });
  const home = hrefOf("owner", owner);
  const facts = episode?.atomic_facts ?? [];
  return [
    backLink(home, owner.user_id ?? owner.agent_id),
    heading(
      episode ? episode.subject || "Untitled" : TITLES[type],
      episode ? `${moment(episode.timestamp)} · ${id}` : id,
      episode && episodeActions(owner, episode, home),
    ),
    h(
      ".columns",
      h(
        ".stack",
        card(episode?.verbatim ? "Transcript" : "Memory", h("p.text", text)),
        facts.length > 0 && card("Facts", facts.map((fact) => factLine(owner, fact))),
        card("History", history.length > 0 ? history.map(happening) : h("p.muted", "Unchanged since it was written.")),
      ),
      card(
        "Source messages",
        messages.length > 0
          ? messages.map((message) => bubble(owner, message))
          : h("p.muted", "None are kept for this memory."),
      ),
    ),
  ];
}

export function factLine(owner, { id, content, superseded_by }) {
  return h(
    ".line",
    h(superseded_by ? "a.plain.grow.superseded" : "a.plain.grow", {
      href: hrefOf("memory", { ...owner, type: "atomic_fact", id }),
    }, content),
    superseded_by && badge("superseded", "warning"),
    forgetButton({
      what: "this fact",
      consequence: "A fact that it superseded holds again.",
      submit: () => post("/memory/delete_by_ids", { ...scopeOf(owner), memory_type: "atomic_fact", memory_ids: [id] }),
    }),
  );
}

function episodeActions(owner, { id, subject, episode }, home) {
  const target = { ...scopeOf(owner), memory_type: "episode" };
  const correct = () =>
    ask({
      title: "Correct this episode",
      content: [
        field("subject", h("input", { name: "subject", value: subject })),
        field("what happened", h("textarea", { name: "episode", required: true, rows: 12, value: episode })),
      ],
      action: "Save",
      submit(form) {
        const patch = { subject: form.subject || null, episode: form.episode === episode ? null : form.episode };
        return post("/memory/update", { ...target, memory_id: id, patch });
      },
      done: "Corrected. Its facts and the profile follow.",
    });
  return [
    button("Correct", correct),
    forgetButton({
      tone: "plain",
      what: "this episode",
      consequence: "Its messages and all that was drawn from them are erased.",
      submit: () => post("/memory/delete_by_ids", { ...target, memory_ids: [id] }),
      next: home,
    }),
  ];
}

function happening({ event, at, content, fields, rating, note }) {
  return h(
    ".line",
    badge(words(event), "info"),
    h("span.grow", [content, fields?.join(", "), rating, note].filter(Boolean).join(" · ")),
    h("span.muted.small", moment(at)),
  );
}

function bubble(owner, { id, session_id, role, sender_id, sender_name, content, tool_calls, timestamp }) {
  const forget = owner.user_id && forgetButton({
    what: "this message",
    consequence: "Its episode is told again without it.",
    submit: () => post("/memory/delete_message", { ...owner, session_id, message_id: id }),
  });
  return h(
    `.bubble.${role}`,
    h(".row", h("b", sender_name ?? sender_id), h("span.muted.small.grow", moment(timestamp)), forget),
    h(
      "p.text",
      typeof content === "string" ? content : content.map((item) => item.parsed_content ?? item.text).join("\n"),
    ),
    tool_calls?.map((call) => h("pre", `${call.function.name}(${call.function.arguments})`)),
  );
}
