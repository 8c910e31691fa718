import { get, post, remove, unlessForbidden } from "../api.js";
import { ask, forgetButton } from "../dialogs.js";
import { h } from "../dom.js";
import { counted, moment } from "../format.js";
import {
  backLink,
  badge,
  button,
  card,
  empty,
  field,
  filterForm,
  heading,
  pager,
  searchBox,
  table,
  tabs,
} from "../parts.js";
import { hrefOf, scopeOf } from "../routing.js";

/** The scope's own space and a base, behind one set of calls. */
function libraryAt({ base, ...place }) {
  const scope = scopeOf(place);
  const root = base ? `/knowledge_bases/${encodeURIComponent(base)}` : "/knowledge";
  const pathOf = (id) => `${root}/documents/${encodeURIComponent(id)}`;
  const read = (id) => get(pathOf(id), scope);
  return {
    place: { ...scope, base },
    read,
    list: (page) => get(`${root}/documents`, { ...scope, page }),
    search: (query) => post(`${root}/search`, base ? { query } : { ...scope, query }),
    remove: (id) => remove(pathOf(id), scope),
    async topics(id) {
      if (base) {
        return (await get(`${pathOf(id)}/topics`, { include: "content" })).topics.filter(({ depth }) => depth > 0);
      }
      return await Promise.all((await read(id)).topics.map(({ topic_id }) => get(`${root}/topics/${topic_id}`, scope)));
    },
  };
}

export async function knowledgeView(place) {
  const { base = "", query, page } = place;
  const library = libraryAt(place);
  const { knowledge_bases } = await get("/knowledge_bases", { page_size: 100 });
  const choices = { "": "This scope", ...Object.fromEntries(knowledge_bases.map(({ id, name }) => [id, name])) };
  const scopeFields = Object.entries(scopeOf(place)).map(([name, value]) =>
    h("input.narrow", { name, value, title: name, ariaLabel: name })
  );
  return [
    heading("Knowledge", "Documents kept beside memory, cut into topics", !base && uploadButton(scopeOf(place))),
    knowledge_bases.length > 0 && tabs("base", choices, base),
    filterForm("Search", searchBox("query", query, "Search the documents"), !base && scopeFields),
    await (query ? hits(library, query) : documents(library, page)).catch(unlessForbidden) ??
      empty("Beyond your key", "Name your key's app and project above."),
  ];
}

async function documents(library, page) {
  const { documents, total } = await library.list(page);
  if (total === 0) {
    return empty(
      "No documents yet",
      "PDF, Word, HTML, markdown, mail and pictures are read on this machine, with no model.",
    );
  }
  const rows = documents.map(({ id, doc_id, title, category_id, category_name, topic_count, created_at }) => [
    h("a.strong", { href: hrefOf("document", { ...library.place, id: doc_id ?? id }) }, title),
    category_id && badge(category_name ?? category_id, "info"),
    counted(topic_count, "topic"),
    moment(created_at),
  ]);
  return [table(["Document", "Category", "Size", "Added"], rows), pager(total, page)];
}

async function hits(library, query) {
  const { hits } = await library.search(query);
  if (hits.length === 0) return empty("Nothing related", "No topic shares a word or a meaning with this.");
  return hits.map(({ topic_path, name, summary, score, document }) =>
    h(
      "a.card",
      { href: hrefOf("document", { ...library.place, id: document.doc_id }) },
      h(".row.spread", h("h2", topic_path ?? name), badge(score.toFixed(2), "good")),
      h("p.clamped", summary),
    )
  );
}

function uploadButton(scope) {
  function submit({ file, title }) {
    const form = new FormData();
    for (const [name, value] of Object.entries({ ...scope, title: title || file.name, file })) form.set(name, value);
    return post("/knowledge/documents", form);
  }
  const content = () => [
    field("file", h("input", { type: "file", name: "file", required: true })),
    field("title", h("input", { name: "title", placeholder: "The file's name" })),
  ];
  return button(
    "Add a document",
    () => ask({ title: "Add a document", content: content(), action: "Add", submit, done: "Added" }),
    "primary",
  );
}

export async function documentView(place) {
  const library = libraryAt(place);
  const [{ title, summary }, topics] = await Promise.all([library.read(place.id), library.topics(place.id)]);
  const home = hrefOf("knowledge", library.place);
  const forget = forgetButton({
    tone: "plain",
    what: title,
    consequence: "Its file and topics are erased.",
    submit: () => library.remove(place.id),
    next: home,
  });
  return [
    backLink(home, "Knowledge"),
    heading(title, summary, forget),
    topics.map(({ topic_name, name, depth, content }) =>
      h(
        "",
        { style: { "margin-left": `${(depth - 1) * 1.5}rem` } },
        card(topic_name ?? name, h("p.text", content.replace(/^#+ .*/, "").trim())),
      )
    ),
  ];
}
