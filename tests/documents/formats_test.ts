// Each reader by itself. `attachments_test.ts` goes through the server and its sandbox.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { burn } from "@kenjiuno/msgreader/lib/Burner.js";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import iconv from "iconv-lite";
import { readEmail, readOutlookItem } from "../../src/providers/parsers/sandboxed/email.ts";
import { readPage } from "../../src/providers/parsers/sandboxed/html.ts";
import { readOffice } from "../../src/providers/parsers/sandboxed/office.ts";
import { decodeText } from "../../src/providers/parsers/sandboxed/text.ts";
import { fixture, jobFor } from "../support/files.ts";

const CHART = "Chart: Catch by boat\n\n|  | Crates |\n| --- | --- |\n| Tern | 41 |\n| Skua | 17 |";

Deno.test("a Word file keeps its numbered headings, strokes, raised text and comments, and loses what was deleted", async () => {
  assert.deepEqual(await readOffice(jobFor("marks.docx")), {
    text: [
      "# 1 Berths",
      "The fee is ~~nine hundred~~ 950 for 10^-2 of the 1st quay.",
      "## 1.1 Notice",
      "Three months. [Comment by Zoë: The port agreed to two.]",
      "# 2 Fuel",
    ].join("\n\n"),
    leftOut: ["1 picture"],
  });
});

Deno.test("slides keep their marks and charts", async () => {
  assert.deepEqual(await readOffice(jobFor("marks.pptx")), {
    text: `# Fee ~~900~~ 10^2\n\n${CHART}`,
    leftOut: ["pictures on slide 1"],
  });
});

Deno.test("a sheet keeps its strokes, notes and charts, whichever library wrote it", async () => {
  for (const name of ["marks-openpyxl.xlsx", "marks-xlsxwriter.xlsx"]) {
    assert.equal(
      (await readOffice(jobFor(name))).text,
      `# Catch\n\n| Boat | Crates |\n| --- | --- |\n| Tern | 41 [Comment by Zoë: Two were wet] |\n| Skua | 17 |\n` +
        `| ~~Puffin~~ |  |\n\n[Comment by Zoë: On an empty cell]\n\n${CHART}`,
      name,
    );
  }
});

/** A fixture, with the text of some of its parts changed. */
async function readEdited(name: string, edits: Record<string, [string | RegExp, string]>) {
  const parts = unzipSync(fixture(name));
  for (const [path, [before, after]] of Object.entries(edits)) {
    parts[path] = strToU8(strFromU8(parts[path]).replace(before, after));
  }
  return (await readOffice(jobFor(name, zipSync(parts)))).text;
}

function zipOf(parts: Record<string, string>) {
  return zipSync(Object.fromEntries(Object.entries(parts).map(([path, text]) => [path, strToU8(text)])));
}

Deno.test("a sign from one of Word's symbol fonts is kept", async () => {
  const sign = (font: string, code: string) => `<w:sym w:font="${font}" w:char="${code}"/>`;
  const run = `${sign("Wingdings", "F0FE")}${sign("Symbol", "F0A3")}<w:t>5</w:t>${sign("Symbol", "F06D")}<w:t>g</w:t>`;
  const body = `<w:body><w:p><w:r>${run}${sign("Webdings", "F021")}</w:r></w:p></w:body>`;
  assert.equal(
    await readEdited("marks.docx", { "word/document.xml": [/<w:body>[^]*<\/w:body>/, body] }),
    "☑≤5μg\ufffd",
  );
});

Deno.test("Word's hidden text is left out, and text that is raised by position is marked", async () => {
  const run = (text: string, format = "") => `<w:r><w:rPr>${format}</w:rPr><w:t>${text}</w:t></w:r>`;
  const up = (height: string) => `<w:position w:val="${height}"/>`;
  const paragraphs = [
    run("10") + run("5", up("8")) + run("+10") + run("6", up("3pt")) + run("+1") + run("7", up("1")),
    run("Level", up("8")),
    run("a") + run("X", "<w:vanish/>") + run("b", '<w:vanish w:val="0"/>') + run("X", '<w:rStyle w:val="Aside"/>') +
    run("c", `<w:rPrChange><w:rPr><w:vanish/>${up("8")}</w:rPr></w:rPrChange>`),
    `<w:pPr><w:rPr><w:vanish/></w:rPr></w:pPr>${run("Mark")}`,
    `<w:pPr><w:pStyle w:val="Hint"/></w:pPr>${run("X")}${run("Shown", '<w:vanish w:val="false"/>')}`,
  ];
  const styles = '<w:style w:styleId="Hint"><w:rPr><w:vanish/></w:rPr></w:style>' +
    '<w:style w:styleId="Aside"><w:basedOn w:val="Hint"/></w:style>';
  const text = await readEdited("marks.docx", {
    "word/document.xml": [/<w:body>[^]*<\/w:body>/, `<w:body><w:p>${paragraphs.join("</w:p><w:p>")}</w:p></w:body>`],
    "word/styles.xml": ["</w:styles>", `${styles}$&`],
  });
  assert.deepEqual(text.split("\n\n"), ["10^5+10^6+17", "Level", "abc", "Mark", "Shown"]);
});

Deno.test("RTF's double strike is marked", async () => {
  const rtf = String.raw`{\rtf1\ansi {\striked1 900} or \striked1 920\striked0  950 \\striked1}`;
  assert.equal((await readOffice(jobFor("a.rtf", rtf))).text, String.raw`~~900~~ or ~~920~~ 950 \striked1`);
});

Deno.test("a page's form keeps its answers", async () => {
  const html = `<form><p>Boat:<input value="Tern &lt;II&gt;"><input type=hidden value=X><input type=password value=X>
    <p>Quay: <select><option>North<option selected>South</select><input hidden value=X>
    <p><input type=checkbox checked>Fuel <input type=radio value=X>Ice
    <p>Note: <textarea>Late &amp; wet</textarea><input type=submit value=X>
    <ul class=contains-task-list><li class=task-list-item><input type=checkbox checked> Paid</ul></form>`;
  assert.deepEqual((await readPage(jobFor("a.html", html))).split("\n\n"), [
    "Boat: Tern <II>",
    "Quay: South",
    "☑ Fuel ☐ Ice",
    "Note: Late & wet",
    "- ☑ Paid",
  ]);
});

Deno.test("a cell keeps its unit, its digits, and the marks within its text", async () => {
  const formats = ["0.0%", "&quot;£&quot;#,##0.00", "00000", "#,##0"];
  const styles = `<styleSheet><numFmts>${
    formats.map((code, at) => `<numFmt numFmtId="${164 + at}" formatCode="${code}"/>`).join("")
  }</numFmts><cellXfs><xf/>${formats.map((_, at) => `<xf numFmtId="${164 + at}"/>`).join("")}</cellXfs></styleSheet>`;
  const numbers = [0.125, 1234.5, 42, 1234.56].map((value, at) => `<c s="${at + 1}"><v>${value}</v></c>`).join("");
  const runs =
    '<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r><r><rPr><strike/></rPr><t> 9</t></r>';
  const row = `<sheetData><row r="1">${numbers}<c t="inlineStr"><is>${runs}</is></c></row></sheetData>`;
  const text = await readEdited("marks-openpyxl.xlsx", {
    "xl/styles.xml": [/[^]+/, styles],
    "xl/worksheets/sheet1.xml": [/<sheetData>[^]*<\/sheetData>/, row],
  });
  assert.equal(text.split("\n")[2], "| 12.5% | £1,234.50 | 00042 | 1234.56 | 10^2 ~~9~~ |");
});

Deno.test("an OpenDocument text or cell keeps its marks and a form's answers", async () => {
  const style = (name: string, property: string) =>
    `<style:style style:name="${name}" style:family="text"><style:text-properties style:${property}/></style:style>`;
  const spaces = ["office", "style", "table", "text", "loext"].map((name) => `xmlns:${name}="urn:${name}"`).join(" ");
  const file = (kind: string, body: string) =>
    zipOf({
      "mimetype": `application/vnd.oasis.opendocument.${kind}`,
      "content.xml": `<office:document-content ${spaces}><office:automatic-styles>` +
        style("up", 'text-position="33% 58%"') + style("old", 'text-line-through-type="single"') +
        `</office:automatic-styles><office:body><office:${kind}>${body}</office:${kind}></office:body>` +
        "</office:document-content>",
    });
  const line = '<text:p>10<text:span text:style-name="up">2</text:span> for ' +
    '<text:span text:style-name="old">900</text:span> <loext:content-control>950</loext:content-control></text:p>';
  assert.equal((await readOffice(jobFor("a.odt", file("text", line)))).text, "10^2 for ~~900~~ 950");
  const sheet = `<table:table table:name="Fees"><table:table-row><table:table-cell>${line}</table:table-cell>` +
    "</table:table-row></table:table>";
  const { text } = await readOffice(jobFor("a.ods", file("spreadsheet", sheet)));
  assert.equal(text.split("\n")[2], "| 10^2 for ~~900~~ 950 |");
});

Deno.test("a page's cells stay in their columns beside one that spans rows or columns", async () => {
  const html = "<table><tr><th>Boat<th>Day<th>Crates<tr><td rowspan=2>Tern<td>Mon<td>4<tr><td>Tue<td>5" +
    "<tr><td colspan=2>All<td>9</table>";
  assert.deepEqual((await readPage(jobFor("a.html", html))).split("\n").slice(2), [
    "| Tern | Mon | 4 |",
    "|  | Tue | 5 |",
    "| All |  | 9 |",
  ]);
});

Deno.test("a page and a mail keep their strokes and raised text", async () => {
  const html = `<style>.old { text-decoration: line-through } a:hover, p .up { vertical-align: super }</style>
    <p><del>900</del> or <s>9<b>10</b></s> or <span class=old>920</span> for 10<sup>2</sup> m<span class=up>3</span> of H<sub>2</sub>O`;
  const expected = "~~900~~ or ~~910~~ or ~~920~~ for 10^2 m^3 of H2O";
  assert.equal(await readPage(jobFor("a.html", html)), expected);
  const mail = "Subject: Fee\nContent-Type: multipart/alternative; boundary=b\n\n" +
    `--b\n\n900 or 910 or 920 for 102 of H2O\n--b\nContent-Type: text/html\n\n${html}\n--b--`;
  assert.equal((await readEmail(jobFor("a.eml", mail))).text, `Subject: Fee\n\n${expected}`);
});

Deno.test("text and pages are read in the encodings that programs save", async () => {
  const texts = {
    "cp1252 utf-16 utf-16le utf-16be": "Name;Ort;Preis\nJörg Müller;Köln;12 €",
    "cp1252": "Stir well, then add ½ cup of sugar and bake at 180°C.",
    "cp1250": "Łukasz przyjedzie w środę do Łodzi późnym pociągiem.",
    "iso8859-2":
      "Łukasz przyjedzie w środę późnym pociągiem, więc proszę przygotować dla niego pokój i coś do zjedzenia.",
    "cp1253 iso8859-7": "Άννα, το πλοίο φεύγει στις επτά το πρωί.",
    "cp1251 koi8-r iso8859-5": "Паром уходит в семь утра.",
    "cp932 euc-jp": "フェリーは朝七時に出ます。",
    "gbk": "渡轮每天早上七点出发。",
    "big5": "渡輪每天早上七點出發。",
    "cp949": "배는 아침 일곱 시에 떠납니다.",
  };
  for (const [encodings, text] of Object.entries(texts)) {
    for (const encoding of encodings.split(" ")) {
      assert.equal(decodeText(jobFor("a.txt", iconv.encode(text, encoding)).file), text, encoding);
      const line = text.split("\n").at(-1);
      assert.equal(await readPage(jobFor("a.html", iconv.encode(`<p>${line}`, encoding))), line, encoding);
    }
  }
});

Deno.test("ISO-2022-JP is read, and text that two code pages fit is refused", () => {
  assert.equal(decodeText(jobFor("a.txt", "\x1b$B%U%'%j!<\x1b(B 7").file), "フェリー 7");
  assert.equal(decodeText(jobFor("a.txt", "").file), "");
  const texts = {
    cp1252: ["item,price\nrope,£12\nhook,£3", "Muñoz will call on Friday.", "It’s fine", "12 €;14 €\n3 €;5 €"],
    cp1254: ["Aşağıdan yukarıya, soldan sağa"],
    cp1255: [`${"The committee read the report and will meet again.\n".repeat(20)}המעבורת יוצאת בשבע בבוקר`],
    big5: ["id,name\n9,瑞典"],
  };
  for (const [charset, samples] of Object.entries(texts)) {
    for (const text of samples) {
      const { file } = jobFor("a.csv", iconv.encode(text, charset));
      assert.throws(() => decodeText(file), /could be \S+ or \S+, which read it differently; save it as UTF-8/, text);
      assert.equal(decodeText({ ...file, charset }), text);
    }
  }
});

Deno.test("a book is read in the order of its spine, with its styles' marks, and names a chapter that it lacks", async () => {
  const chapter = (name: string) =>
    `<html xmlns="http://www.w3.org/1999/xhtml"><head><link href="a.css"/></head><body><h1>${name}</h1></body></html>`;
  const parts = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
    "book.opf": `<package><manifest>${
      [..."abc"].map((id) => `<item id="${id}" href="${id}.xhtml" media-type="application/xhtml+xml"/>`).join("")
    }</manifest><spine><itemref idref="b"/><itemref idref="c"/><itemref idref="a"/></spine></package>`,
    "a.xhtml": chapter('Ebb &amp; <span class="old">9</span> 10<span class="up">2</span>'),
    "a.css": '@charset "utf-8"; .old { text-decoration: line-through } /* } */ span.up { vertical-align: super }',
    "b.xhtml": chapter("Flood"),
  };
  assert.deepEqual(await readOffice(jobFor("a.epub", zipOf(parts))), {
    text: "# Flood\n\n# Ebb & ~~9~~ 10^2",
    leftOut: ["c.xhtml: not readable"],
  });
});

/** An Outlook file with these streams, each named by its property's tag, in folders. */
function outlookFile(root: object) {
  const entries: Parameters<typeof burn>[0] = [];
  const add = (name: string, value: object, type = 1): number => {
    if (value instanceof Uint8Array) {
      const stream = name.startsWith("_") ? name : `__substg1.0_${name}`;
      return entries.push({
        name: stream,
        type: 2,
        length: value.length,
        binaryProvider: () => Uint8Array.from(value),
      }) - 1;
    }
    const at = entries.push({ name, type, length: 0 }) - 1;
    entries[at].children = Object.entries(value).map(([key, inner]) => add(key, inner));
    return at;
  };
  add("Root Entry", root, 5);
  return burn(entries);
}

Deno.test("an Outlook mail is read like any other, with its attachments", async () => {
  const wide = (text: string) => Buffer.from(text, "utf16le");
  const { text, enclosed } = await readOutlookItem(jobFor(
    "a.msg",
    outlookFile({
      "0037001F": wide("Départ 横浜"),
      "0C1A001F": wide("Zoë"),
      "0C1F001F": wide("zoe@example.com"),
      "10130102": Buffer.from("<p>We sail at <s>six</s> seven."),
      "__recip_version1.0_#00000000": { "3001001F": wide("Crew"), "39FE001F": wide("crew@example.com") },
      "__attach_version1.0_#00000000": { "3707001F": wide("tides.txt"), "37010102": Buffer.from("High at noon") },
    }),
  ));
  assert.equal(
    text,
    "From: Zoë <zoe@example.com>\nTo: Crew <crew@example.com>\nSubject: Départ 横浜\n\nWe sail at ~~six~~ seven.",
  );
  assert.deepEqual(enclosed!.map(({ bytes, name }) => [name, Buffer.from(bytes).toString()]), [
    ["tides.txt", "High at noon"],
  ]);
});

Deno.test("an older Outlook mail is read in the code page that it names", async () => {
  const codePage = Buffer.from(`${"00".repeat(32)}0300fd3f00000000e304000000000000`, "hex");
  const file = outlookFile({ "0037001E": iconv.encode("Паром", "cp1251"), "__properties_version1.0": codePage });
  assert.equal((await readOutlookItem(jobFor("a.msg", file))).text, "Subject: Паром");
});
