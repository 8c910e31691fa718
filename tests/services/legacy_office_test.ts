import assert from "node:assert/strict";
import { attached } from "../support/files.ts";
import { said, TestServer } from "../support/server.ts";

Deno.test("LibreOffice reads legacy formats, and a damaged file is not taken for text", async () => {
  await using server = await TestServer.start();
  const send = (...items: object[]) => server.post("add", { session_id: "s", messages: [said("ann", items)] });
  const { status, error } = await send(attached("doc", "damaged.doc", "Not a Word file"));
  assert.equal(status, 415);
  assert.match(error.message, /damaged, encrypted or not doc; save it as docx/);

  await send(attached("doc", "report.doc"), attached("doc", "cargo.xls"));
  const [{ content: [report, cargo] }] = await server.buffered("ann", "s");
  assert.match(report.parsed_content, /^# Harbour report[^]+crème brûlée[^]+\| 横浜 \| 緑茶 \| 45 \|/);
  assert.match(cargo.parsed_content, /\| Málaga \| oil, olive \| 120.5 \| 2026-03-01 \|/);
});
