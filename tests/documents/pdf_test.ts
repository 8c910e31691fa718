import assert from "node:assert/strict";
import { readPdf } from "../../src/providers/parsers/sandboxed/pdf/mod.ts";
import { jobFor } from "../support/files.ts";
import { pdfOf, rule, show } from "../support/pdf.ts";

const read = (...pages: Parameters<typeof pdfOf>) => readPdf(jobFor("a.pdf", pdfOf(...pages)));
const textOf = async (...pages: Parameters<typeof pdfOf>) => (await read(...pages)).text;

const LEFT = [
  "The ferry leaves the north quay at",
  "seven and calls at both islands on",
  "its way to the old lighthouse pier.",
];
const RIGHT = [
  "Bicycles go free of charge but must",
  "be lashed to the rail before the bell",
  "rings for the last of the passengers.",
];
const column = (lines: string[], x: number, y: number) => lines.map((line, at) => show(line, x, y + 12 * at));

const TABLE = [
  ["Boat", "Crew", "Spare", "Remarks"],
  ["Tern", "12", "3", "Needs paint before\nthe spring tides"],
  ["Puffin", "", "40", "Sound"],
  ["Skua", "1,091", "", "Sold to the pilot, who\nhas not yet paid for\nher"],
];
const MARKDOWN = TABLE.toSpliced(1, 0, TABLE[0].map(() => "---"))
  .map((row) => `| ${row.join(" | ").replaceAll("\n", " ")} |`).join("\n");
const TOPS = [100, 118, 148, 166, 208];
const EDGES = [50, 110, 170, 230, 380];

/** Figures stand at the right of their cells, and headings at the left. */
const CELLS = TABLE.flatMap((row, r) =>
  row.flatMap((cell, c) =>
    cell.split("\n").map((line, at) => {
      const [x, y] = [/^\d/.test(line) ? EDGES[c + 1] - 6 - 5.5 * line.length : EDGES[c] + 4, TOPS[r] + 12 + 12 * at];
      return { y, c, drawn: show(line, x, y) };
    })
  )
);
const LEVEL = TOPS.map((y) => rule(50, y, 380, y)).join("");
const UPRIGHT = EDGES.map((x) => rule(x, 100, x, 208)).join("");
const drawn = (cells: typeof CELLS) => cells.map(({ drawn }) => drawn).join("");

Deno.test("columns are read one after the other, however near and in whatever order they were drawn", async () => {
  const title = show("A notice to all who travel with us this summer", 50, 100, 16);
  for (const x of [212, 220, 300]) {
    const [left, right] = [column(LEFT, 50, 130), column(RIGHT, x, 130)];
    for (const lines of [[...left, ...right], [...right, ...left], left.flatMap((line, at) => [line, right[at]])]) {
      assert.equal(
        await textOf(title + lines.join("")),
        `# A notice to all who travel with us this summer\n\n${LEFT.join(" ")}\n\n${RIGHT.join(" ")}`,
      );
    }
  }
});

Deno.test("a table keeps its cells in their rows and columns, with any lines and in any order of drawing", async () => {
  const orders = [CELLS, CELLS.toSorted((a, b) => a.y - b.y), CELLS.toSorted((a, b) => a.c - b.c)];
  for (const [at, cells] of orders.entries()) {
    for (const lines of [LEVEL + UPRIGHT, LEVEL, ""]) {
      assert.equal(await textOf(lines + drawn(cells)), MARKDOWN, `order ${at}, ${lines.length} bytes of lines`);
    }
  }
});

Deno.test("a page reads the same whichever way it is turned", async () => {
  const turns = ["1 0 0 1 0 0", "0 1 -1 0 800 0", "-1 0 0 -1 600 800", "0 -1 1 0 -300 600"];
  for (const [at, matrix] of turns.entries()) {
    for (const degrees of [0, 90 * at]) {
      const content = `${matrix} cm ${LEVEL}${UPRIGHT}${drawn(CELLS)}`;
      assert.equal(await textOf({ content, entries: `/Rotate ${degrees}` }), MARKDOWN);
    }
  }
});

Deno.test("a table under two columns stays whole", async () => {
  const columns = [...column(LEFT, 50, 50), ...column(RIGHT, 234, 50)].join("");
  assert.equal(await textOf(columns + drawn(CELLS)), `${LEFT.join(" ")}\n\n${RIGHT.join(" ")}\n\n${MARKDOWN}`);
});

Deno.test("overprinted text is read once, and doubled letters twice", async () => {
  const byLine = [[0, 0], [0.4, 0], [0, 0.4], [0.4, 0.4]].map(([x, y]) => show("Bill 1100 in full", 50 + x, 100 + y));
  const byLetter = [..."2200"].flatMap((digit, at) => [0, 0.4].map((x) => show(digit, 50 + 5.56 * at + x, 140)));
  assert.equal(await textOf([...byLine, ...byLetter].join("")), "Bill 1100 in full\n\n2200");
});

Deno.test("strokes, raised figures, comments and filled fields are kept, and an underline is no stroke", async () => {
  const content = show("Rent 900 950", 50, 100) + rule(73, 97, 91, 97) + rule(93, 101, 110, 101) +
    show("10", 50, 140) + show("2", 61.2, 136, 7) + show("Tenant:", 50, 180);
  const entries = `/Annots [<</Subtype /Text /Rect [0 0 9 9] /T (Zoe) /Contents (Agreed)>>
    <</Subtype /Widget /FT /Tx /T (name) /V (Ada Brook) /DA (/F 10 Tf) /F 4 /Rect [88 616 200 630]>>]`;
  assert.equal(
    await textOf({ content, entries }),
    "Rent ~~900~~ 950\n\n10^2\n\nTenant: Ada Brook\n\n[Comment by Zoe: Agreed]",
  );
});

Deno.test("a sentence and a word go on across pages, whose running header is said once", async () => {
  const page = (number: number, lines: string[]) =>
    show("Harbour rules", 50, 30) + column(lines, 50, 100).join("") + show(`${number}`, 300, 780);
  assert.equal(
    await textOf(
      page(1, [
        "A well-known rule binds the skipper of every ves-",
        "sel that lies at the quay to fly the old and well-",
      ]),
      page(2, ["known flag."]),
    ),
    "Harbour rules\n\nA well-known rule binds the skipper of every vessel that lies at the quay to fly the old and well-known flag.",
  );
});

Deno.test("damaged pages and pictures are named", async () => {
  const text = column(LEFT, 50, 100).join("");
  const pictured = `${text} q 300 0 0 300 50 200 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q`;
  const { leftOut } = await read(text, null, pictured, pictured, text, pictured);
  assert.deepEqual(leftOut, ["page 2: damaged", "pictures on pages 3-4, 6"]);
});

Deno.test("a watermark stays out of the lines under it, and a drop cap in its word", async () => {
  const text = show("T", 50, 112, 30) + show(LEFT[0].slice(1), 69, 100) + show(LEFT[1], 69, 112) +
    show(LEFT[2], 69, 124);
  const slanted = "q 0.8 0.6 -0.6 0.8 50 640 cm BT /F 60 Tf (DRAFT) Tj ET Q";
  for (const watermark of [slanted, show("DRAFT", 50, 130, 60)]) {
    assert.equal(await textOf(text + watermark), `${LEFT.join(" ")}\n\nDRAFT`);
  }
});
