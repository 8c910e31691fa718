import { askForDocument } from "../actions/upload.js";
import { api, searchOnce } from "../api.js";
import { isLimitedToOwner, isLimitedToScope, mayWrite } from "../caller.js";
import { h } from "../dom.js";
import { counted, moment, scopeName } from "../format.js";
import { libraryAt } from "../library.js";
import {
  badge,
  button,
  empty,
  filterForm,
  heading,
  notices,
  pager,
  scopeFields,
  searchBox,
  table,
  tabs,
} from "../parts.js";
import { hrefOf, pageOf, routeOf, scopeOf } from "../routing.js";

/** @import { Library, Listed } from "../library.js" */

/** @param {import("../routing.js").Place} place */
export async function knowledgeView(place) {
  const [{ scopes }, bases] = await Promise.all([api.listScopes(), allBases()]);
  // A scope's own documents are beyond a key that is limited to one owner.
  const base = place.base ?? (isLimitedToOwner() ? bases.at(0)?.id : "");
  if (base === undefined) {
    return [
      heading("Knowledge", ""),
      empty("No knowledge base", "Your key reaches only its owner's, and there is none."),
    ];
  }
  const [scope, page, library] = [scopeOf(place), pageOf(place), libraryAt({ ...place, base })];
  /** @type {[string, string][]} */
  const choices = [...isLimitedToOwner() ? [] : [{ id: "", name: scopeName(scope) }], ...bases]
    .map(({ id, name }) => [id, name]);
  const { documents, total } = await library.list(page);
  // A scope that has just been typed is in the address before it is on the page.
  const add = () => askForDocument(scopeOf(routeOf().place));
  return [
    heading(
      "Knowledge",
      "Documents kept beside memory, cut into topics",
      !base && mayWrite() && button("Add a document", add, "primary"),
    ),
    bases.length > 0 && tabs("base", choices, base),
    filterForm(
      "Search",
      searchBox("query", place.query, "Search the documents"),
      !base && !isLimitedToScope() && scopeFields(scope, scopes),
    ),
    place.query
      ? await hits(library, place.query, [total, documents])
      : [listing(library, documents), pager(total, page)],
  ];
}

async function allBases() {
  const bases = [];
  for (let page = 1;; page++) {
    const { knowledge_bases, total } = await api.listBases({ page, page_size: 100 });
    bases.push(...knowledge_bases);
    if (page * 100 >= total) return bases;
  }
}

/** @param {Library} library @param {Listed[]} documents */
function listing(library, documents) {
  if (documents.length === 0) {
    return empty("No documents here", "PDF, Word, HTML, markdown, mail and pictures are read with no model.");
  }
  const rows = documents.map(({ id, title, category, topic_count, updated_at }) => ({
    key: id,
    cells: [
      h("a.strong", { href: hrefOf("document", { ...library.place, id }) }, title),
      category && badge(category, "info"),
      counted(topic_count, "topic"),
      moment(updated_at),
    ],
  }));
  return table(["Document", "Category", "Size", "Changed"], rows);
}

/**
 * Best first. No score is shown, since the best of any answer is scaled to 1.
 * @param {Library} library
 * @param {string} query
 * @param {unknown} contents Changes when the library does.
 */
async function hits(library, query, contents) {
  const found = await searchOnce([library.place, query, contents], () => library.search(query));
  const cards = found.hits.map(({ id, name, summary, content, passage, document }) =>
    h(
      "a.card",
      { key: id, href: hrefOf("document", { ...library.place, id: document.doc_id, topic: id, ...passage }) },
      h(".row.spread", h("h2", name), badge(document.title)),
      h("p.clamped", passage && content?.slice(passage.start, passage.end) || summary),
    )
  );
  return [notices(found.notices), cards.length > 0 ? cards : empty("Nothing related", "No topic is about this.")];
}
