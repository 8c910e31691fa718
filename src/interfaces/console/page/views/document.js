import { ALREADY_GONE } from "../actions/forget.js";
import { mayWrite } from "../caller.js";
import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { libraryAt } from "../library.js";
import { backLink, button, heading, notices, pager } from "../parts.js";
import { hrefBackTo, hrefOf, pageOf, routeOf } from "../routing.js";

/** @import { Place } from "../routing.js" */

/** A page of a document's topics. With a `topic`, the page that has it, marked from `start` to `end`. @param {Place} place */
export async function documentView(place) {
  const { id = "", topic: around } = place;
  const library = libraryAt(place);
  const { document, topics, total, page } = await library.read(id, { page: pageOf(place), around });
  const last = hrefBackTo("knowledge");
  const cameFromIt = hrefOf("", libraryAt(routeOf(last).place).place) === hrefOf("", library.place);
  const next = cameFromIt ? last : hrefOf("knowledge", library.place);
  const forget = () =>
    ask({
      ...{ title: `Forget ${document.title}?`, action: "Forget", tone: "danger", next },
      content: () => h("p.muted", "Its file and topics are erased. This cannot be undone."),
      submit: () => library.remove(id).then((gone) => gone > 0 ? `Erased ${counted(gone, "topic")}.` : ALREADY_GONE),
    });
  return [
    backLink(next, "Knowledge"),
    heading(document.title, document.summary, mayWrite() && button("Forget", forget)),
    notices((document.left_out ?? []).map((part) => `Not read: ${part}`)),
    topics.map(({ id, name, depth, content }) =>
      h(
        "section.card.topic",
        { key: id, style: { "--depth": `${depth - 1}` } },
        h("h2", name),
        h("p.text", bodyOf(content ?? "", id === around ? place : null)),
      )
    ),
    pager(total, page, { topic: "", start: "", end: "" }),
  ];
}

/** Without its heading, which the card has. @param {string} content @param {Place | null} marked */
function bodyOf(content, marked) {
  const from = /^(#+ .*)?\s*/.exec(content)?.[0].length ?? 0;
  if (!marked) return content.slice(from).trimEnd();
  const [start, end] = [marked.start ?? 0, marked.end ?? content.length].map((at) => Math.max(from, Number(at)));
  return [content.slice(from, start), h("mark", content.slice(start, end)), content.slice(end).trimEnd()];
}
