// officeparser misreads some ways of writing a number, a mark or a sign. Before it gets a file, each of these is
// rewritten in a way that it reads right.

import { Buffer } from "node:buffer";
import { posix } from "node:path";
import { type CheerioAPI, load } from "cheerio";
import { strFromU8, strToU8, zipSync } from "fflate";
import type { Job } from "../job.ts";
import { marked } from "./markdown.ts";
import { hides, unpacked, type WordStyle } from "./office_parts.ts";

const LATIN = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const GREEK = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ";
/** The usual signs of Word's symbol fonts: the characters whose places they take, then the signs. */
const SYMBOL_FONTS = new Map([
  ["Symbol", [`${LATIN} +-=¢£¥¬®°±³´·¸¹»ÒÓÔÖâãä`, `${GREEK} +−=′≤∞←→°±≥×•÷≠≈®©™√®©™`]],
  ["Wingdings", ["o¨ßàûüýþ", "☐☐←→✗✓☒☑"]],
]);
const WORD_TEXT = /^word\/(?:document|(?:foot|end)notes|(?:head|foot)er\d*)\.xml$/;
/** Up to its end, or to the first run of a text box inside it. */
const WORD_RUN = /<w:r[ >][^]*?(?=<\/?w:r[ >]|$)/g;
const WORD_RUN_TEXT = /<w:t(?: [^<>]*)?>[^<]+<\/w:t>/g;
/** Less than this only lines text up with its neighbours. */
const MIN_RAISE_POINTS = 2;

export function mended(job: Job, styles: Map<string, WordStyle>): Uint8Array {
  switch (job.file.format) {
    case "docx":
      return rewritten(job, WORD_TEXT, (xml) => asShown(withSigns(numbered(xml, styles)), styles));
    case "rtf":
      return withSingleStrikes(job.file.bytes);
    case "xlsx":
      return rewritten(job, /^xl\/worksheets\/[^/]*\.xml$/, withInlineMarks);
    case "odt":
    case "odp":
    case "ods":
      return rewritten(job, /^(?:content|styles)\.xml$/, plainOpenDocument);
    case "epub":
      return rewritten(job, /\.x?html?$/i, chapterMender(job));
    default:
      return job.file.bytes;
  }
}

/** Gives the text that a style sheet raises or strikes out the element that says so. Returns whether there was any. */
export function markStyledText($: CheerioAPI, css: string): boolean {
  const rules = css.replace(/\/\*[^]*?(?:\*\/|$)/g, "").split("}").map((rule) => rule.split("{").slice(-2));
  const styled = (declaration: RegExp) => {
    const selectors = rules.filter(([, declarations = ""]) => declaration.test(declarations))
      .flatMap(([list]) => list.split(";").at(-1)!.split(",")).map((selector) => selector.trim())
      // Others depend on the pointer or the screen, or might not parse.
      .filter((selector) => /^[.#]?[a-z_][\w-]*(?:(?:[.#]| +[.#]?)[a-z_][\w-]*)*$/i.test(selector));
    return $(selectors.join()).add($("[style]").filter((_, { attribs }) => declaration.test(attribs.style)));
  };
  const raised = styled(/vertical-align\s*:\s*super/i).filter("span, a, small").wrapInner("<sup></sup>");
  const struck = styled(/line-through/i).not("table, tbody, tr, ul, ol").wrapInner("<s></s>");
  return raised.length + struck.length > 0;
}

/** The file, with `edit` applied to the parts that `wanted` matches. */
function rewritten(job: Job, wanted: RegExp, edit: (xml: string, path: string) => string): Uint8Array {
  const edits = Object.entries(unpacked(job, wanted)).flatMap(([path, bytes]) => {
    const before = strFromU8(bytes);
    const after = edit(before, path);
    return after === before ? [] : [[path, strToU8(after)] as const];
  });
  const parts = edits.length > 0 ? unpacked(job, /./) : {};
  if (Object.keys(parts).length === 0) return job.file.bytes;
  return zipSync({ ...parts, ...Object.fromEntries(edits) }, { level: 0 });
}

/** Writes each style's numbering into its paragraphs. */
function numbered(xml: string, styles: Map<string, WordStyle>): string {
  // Only these may stand between a style and the paragraph's own numbering.
  return xml.replace(
    /<w:pStyle w:val="([^"]*)" ?\/>(?!(?:\s*<w:(?:keep|page|frame|widow)[^>]*>)*\s*<w:numPr)/g,
    (tag, id) => tag + (styles.get(id)?.numbering ?? ""),
  );
}

/** Drops Word's hidden text, and makes a superscript of what is raised by its position. */
function asShown(xml: string, styles: Map<string, WordStyle>): string {
  const styleOf = (part: string, name: string): WordStyle | undefined =>
    styles.get(part.match(`<w:${name} w:val="([^"]*)"`)?.[1] ?? "");
  // What follows is the formatting before a tracked change.
  const current = (run: string): string => run.split("<w:rPrChange", 1)[0];
  const isRaised = (run: string): boolean => {
    const [, height, unit] = /<w:position w:val="([\d.]+)(pt)?"/.exec(current(run)) ?? [];
    return Number(height) / (unit ? 1 : 2) >= MIN_RAISE_POINTS;
  };
  return xml.split(/(?=<w:p[ >])/).map((paragraph) => {
    // A paragraph that is raised as a whole has no exponent.
    const hasBaseline = paragraph.match(WORD_RUN)?.some((run) => run.match(WORD_RUN_TEXT) && !isRaised(run));
    const style = styleOf(paragraph, "pStyle");
    return paragraph.replace(WORD_RUN, (run) => {
      const isHidden = hides(current(run)) ?? styleOf(current(run), "rStyle")?.isHidden ?? style?.isHidden;
      if (isHidden) return run.replace(WORD_RUN_TEXT, "");
      if (!hasBaseline || !isRaised(run) || current(run).includes('"subscript"')) return run;
      return run.replace("<w:position ", '<w:vertAlign w:val="superscript"/>$&');
    });
  }).join("");
}

/** RTF's double strike. An escaped backslash is matched so that it starts no control word. */
function withSingleStrikes(rtf: Uint8Array): Uint8Array {
  const text = Buffer.from(rtf).toString("latin1");
  return Buffer.from(text.replace(/(\\\\)|(\\strike)d(?![a-z])/g, "$1$2"), "latin1");
}

/** Without its sign, 5 μg would be 5 g. One that is not known leaves a gap that can be seen. */
function withSigns(xml: string): string {
  return xml.replace(/<w:sym [^<>]*\/>/g, (tag) => {
    const [places = "", signs = ""] = SYMBOL_FONTS.get(/w:font="([^"]*)"/.exec(tag)?.[1] ?? "") ?? [];
    const code = parseInt(/w:char="(\w+)"/.exec(tag)?.[1] ?? "", 16) & 0xff;
    return `<w:t xml:space="preserve">${signs[places.indexOf(String.fromCharCode(code))] ?? "\ufffd"}</w:t>`;
  });
}

/** The marks within a cell that holds its own text, as openpyxl writes one. */
function withInlineMarks(xml: string): string {
  return xml.replace(
    /(<r><rPr>(?:<[^<>]*\/>)*<\/rPr><t(?: [^<>]*)?>)([^<]*)/g,
    (_, opening: string, text: string) =>
      opening + marked(text, {
        strikethrough: /<strike(?! val="(?:0|false)")/.test(opening),
        superscript: opening.includes('"superscript"'),
      }),
  );
}

/** LibreOffice has other ways to raise and strike text, and an element of its own around a form's answers. */
function plainOpenDocument(xml: string): string {
  return xml.replace(/(style:text-position=")[2-9]\d%/g, "$1super")
    .replace(
      /<style:text-properties(?![^<>]*line-through-style)(?=[^<>]*line-through-type="(?:single|double)")/g,
      '$& style:text-line-through-style="solid"',
    )
    .replace(/<\/?loext:content-control\b[^<>]*>/g, "");
}

/** A book keeps its styles in files of their own. */
function chapterMender(job: Job): (xhtml: string, path: string) => string {
  const sheets = new Map(Object.entries(unpacked(job, /\.css$/i)).map(([path, css]) => [path, strFromU8(css)]));
  return (xhtml, path) => {
    const $ = load(xhtml, { xml: { decodeEntities: false } });
    const linked = $("link[href]").toArray()
      .map(({ attribs }) => sheets.get(posix.join(posix.dirname(path), attribs.href.replaceAll("%20", " "))));
    return markStyledText($, [...linked, $("style").text()].join("\n")) ? $.xml() : xhtml;
  };
}
