import { Buffer } from "node:buffer";
import { type CheerioAPI, load } from "cheerio";
import type { Job } from "../job.ts";
import { markStyledText } from "./mending.ts";
import { readOffice } from "./office.ts";
import { decodeText } from "./text.ts";

const NEVER_CONTENT = `script, noscript, template, iframe, svg, button, datalist, dialog, nav, [hidden],
  [role=navigation], [role=search], [role=dialog], [style*="display:none"], [style*="display: none"]`;
/** A site's frame. Inside an article, the same elements are the article's own. */
const SITE_FRAME = `header, footer, aside, [role=banner], [role=contentinfo], [role=complementary], #header, #footer,
  #sidebar, .footer, .sidebar, .navbar, .breadcrumbs, .advertisement, .cookie-banner, #cookie-banner, .cookie-consent`;
const CONTENT = "main, article, [role=main]";
/** Inputs whose value is no answer, or is not shown. */
const NO_ANSWER = /^(?:hidden|password|submit|reset|button|image|file|search)$/i;

/** A web page without its boilerplate. What is not marked as boilerplate is kept: a guess could drop content. */
export function readPage(job: Job): Promise<string> {
  const $ = load(decodeText(job.file));
  $(NEVER_CONTENT).remove();
  const main = $("main, [role=main]").first();
  $("head").append($("style"));
  if (main.text().trim() !== "") $("body").empty().append(main);
  $(SITE_FRAME).filter((_, part) => $(part).closest(CONTENT).length + $(part).find(`${CONTENT}, h1`).length === 0)
    .remove();
  return markdownOf($, job);
}

/** HTML that has no site around it, such as the body of a mail. */
export function readFragment(html: string, job: Job): Promise<string> {
  const $ = load(html);
  $(NEVER_CONTENT).remove();
  return markdownOf($, job);
}

async function markdownOf($: CheerioAPI, job: Job): Promise<string> {
  // A table that holds headings or other tables is a page's layout, not data.
  $("table:has(table, h1, h2, h3)").each((_, table) => {
    const cells = $(table).children().children("tr").children();
    $(table).replaceWith(cells.each((_, cell) => void (cell.tagName = "div")));
  });
  writeAnswers($);
  markStyledText($, $("style").text());
  const bytes = Buffer.from($.html($("style").remove()) + $("body").html());
  const { text: body } = await readOffice({ ...job, file: { bytes, name: null, format: "html" } });
  const title = $("title").text().trim();
  return body.includes(title) || $("h1").length > 0 ? body : `${title}\n\n${body}`.trim();
}

/** Puts each field's value in its place. */
function writeAnswers($: CheerioAPI): void {
  $("input, textarea, select").each((_, field) => {
    const { type = "", value = "", checked } = field.attribs;
    let answer = NO_ANSWER.test(type) ? "" : value;
    if (/^(?:checkbox|radio)$/i.test(type)) answer = checked === undefined ? "☐" : "☑";
    if (field.tagName === "textarea") answer = $(field).text();
    if (field.tagName === "select") {
      answer = $(field).find("option[selected]").toArray().map((option) => $(option).text().trim()).join(", ");
    }
    field.tagName = "span";
    $(field).text(` ${answer} `);
  });
}

/** The words in an SVG drawing. */
export function readDrawing({ file }: Job): string {
  const $ = load(decodeText(file), { xml: true });
  if ($("svg").length === 0) throw new Error("It has no svg element");
  return $("title, desc, text").toArray().map((element) => $(element).text().trim()).filter(Boolean).join("\n");
}
