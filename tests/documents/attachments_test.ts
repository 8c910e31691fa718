import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { mayConnect } from "../../src/providers/download.ts";
import { attached, fixture, formWith } from "../support/files.ts";
import { keyFor } from "../support/keys.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { temporaryRoot } from "../support/process.ts";
import { scriptedModel } from "../support/scripted_model.ts";
import { DAY, MINUTE, said, TestServer } from "../support/server.ts";

const REPORT = [
  "# Harbour report",
  "crème brûlée",
  "São João",
  "| Málaga | olive_oil | 120 |",
  "| 横浜 | 緑茶 | 45 |",
  "船长喜欢喝乌龙茶",
  "Смена",
];
const NOTICE = "Invoice 4821 is overdue\nPay the harbour master by Friday";

function send(server: TestServer, item: object, session_id: string = crypto.randomUUID()) {
  return server.post("add", { session_id, messages: [said("ann", [item])], defer_extraction: true });
}

async function read(server: TestServer, item: object): Promise<string> {
  const session = crypto.randomUUID();
  const { status, error } = await send(server, item, session);
  assert.equal(status, 200, error?.message);
  return (await server.buffered("ann", session))[0].content[0].parsed_content;
}

async function assertRefused(server: TestServer, item: object, cause: RegExp, expected = 415) {
  const { status, error } = await send(server, item, "refused");
  assert.deepEqual([status, await server.buffered("ann", "refused")], [expected, []]);
  assert.match(error.message, cause);
}

async function sign(server: TestServer, ...objectList: object[]) {
  return (await server.request("POST", "/api/v2/object/sign", { objectList })).body;
}

function upload(server: TestServer, url: string, content: Uint8Array<ArrayBuffer> | string) {
  return server.request("POST", url.replace("http://127.0.0.1", ""), formWith("file", content));
}

Deno.test("files made by other programs are read with no model", async (test) => {
  await using server = await TestServer.start();

  await test.step("documents and slides keep headings, tables, accents and CJK", async () => {
    for (const name of ["-libreoffice.pdf", "-chromium.pdf", ".docx", ".odt", ".rtf", ".pptx", ".odp"]) {
      const text = await read(server, attached("doc", `report${name}`));
      assert.deepEqual(REPORT.filter((part) => !text.includes(part)), [], name);
    }
  });

  await test.step("sheets keep numbers and dates as they are shown", async () => {
    for (const name of ["cargo.xlsx", "cargo.ods"]) {
      assert.match(
        await read(server, attached("doc", name)),
        /^# cargo\n[^]+\| Málaga \| oil, olive \| 120.5 \| 2026-03-01 \|/,
      );
    }
  });

  await test.step("a page loses its boilerplate, and is read in the encoding that it declares", async () => {
    const text = await read(server, attached("html", "sources/page.html"));
    assert.match(
      text,
      /^# Tide tables\n\nHigh water at Añorga is at 06:12 & 18:40, says the harbour office\.\n\n## 潮汐/,
    );
    assert.doesNotMatch(text, /Sign in|headlines|cookies|Unseen|liked|reserved|track|navy/);
    const latin = Uint8Array.from("<meta charset=windows-1252><p>café", (letter) => letter.charCodeAt(0));
    assert.equal(await read(server, attached("html", "old.htm", latin)), "café");
  });

  await test.step("a mail brings its attachments, and names one that cannot be read", async () => {
    assert.match(
      await read(server, attached("email", "mail.eml")),
      /^From: Zoë <zoe@example.com>[^]+Subject: Départ 横浜[^]+après le café[^]+\| 横浜 \| 緑茶 \|[^]+encrypted.pdf\n\n\(Not read. The file is encrypted/,
    );
  });

  await test.step("a mail is read whatever ends its lines", async () => {
    assert.equal(await read(server, attached("email", "a.eml", "Subject: Hi\r\rAhoy\r")), "Subject: Hi\n\nAhoy");
  });

  await test.step("pictures and scanned pages go through OCR", async () => {
    for (const name of ["notice.png", "notice.jpg", "notice.webp", "notice.tiff", "notice.bmp", "scan.pdf"]) {
      assert.equal((await read(server, attached("image", name))).replace("\n\n", "\n"), NOTICE, name);
    }
    assert.equal(await read(server, attached("image", "no-text.png")), "");
    assert.equal(await read(server, attached("image", "a.svg", "<svg><text>Pier 7</text></svg>")), "Pier 7");
  });

  await test.step("a scan is read whichever way up each page is", async () => {
    assert.equal(
      (await read(server, attached("image", "turned.tiff"))).replaceAll("\n\n", "\n"),
      Array(3).fill(NOTICE).join("\n"),
    );
  });

  await test.step("text is read in the encoding that it was saved in", async () => {
    for (const bytes of [Buffer.from("Grüße aus Köln", "latin1"), Buffer.from("Grüße aus Köln", "utf16le")]) {
      assert.equal(await read(server, attached("doc", "a.csv", bytes)), "Grüße aus Köln");
    }
  });

  await test.step("the reply names what was left out, of a message and of a document", async () => {
    const leftOut = async (item: object) => (await send(server, item)).data.left_out;
    assert.equal(await leftOut(attached("doc", "report.docx")), undefined);
    assert.deepEqual(await leftOut(attached("email", "mail.eml")), [
      "messages.0.content.0: attachment encrypted.pdf: The file is encrypted; save a copy without a password",
    ]);
    const part = { type: "input_audio", input_audio: { data: "UklGRg==", format: "wav" } };
    assert.match((await leftOut(part))[0], /^messages.0.content.0: Reading audio needs a model/);

    const put = (method: string, path: string, name: string) =>
      server.request(method, `/api/v2/knowledge/documents${path}`, formWith(name, fixture(name), { title: "Fees" }));
    const { doc_id, left_out } = (await put("POST", "", "marks.docx")).data;
    const stored = async () => (await server.request("GET", `/api/v2/knowledge/documents/${doc_id}`)).data;
    assert.deepEqual([left_out, (await stored()).left_out], [["1 picture"], ["1 picture"]]);
    assert.deepEqual((await stored()).topics.map(({ topic_name }: { topic_name: string }) => topic_name), [
      "1 Berths",
      "1.1 Notice",
      "2 Fuel",
    ]);
    await put("PUT", `/${doc_id}`, "report.docx");
    assert.equal((await stored()).left_out, undefined);
  });

  await test.step("a bad file is refused by its cause, and the next is read", async () => {
    await assertRefused(
      server,
      attached("pdf", "encrypted.pdf"),
      /encrypted; save a copy without a password: messages.0.content.0$/,
    );
    for (const name of ["report.docx", "report-chromium.pdf", "notice.png"]) {
      await assertRefused(server, attached("doc", name, fixture(name).subarray(0, 300)), /damaged/);
    }
    for (const name of ["a.rtf", "a.eml", "a.xlsx"]) {
      await assertRefused(server, attached("doc", name, "Hello"), /damaged/);
    }
    await assertRefused(server, attached("doc", "a.txt", fixture("notice.png")), /not text/);
    await assertRefused(server, attached("doc", "a.exe", "MZ"), /ext names no format/);
    await assertRefused(server, { type: "video", text: "x" }, /type must be one of/);
    await assertRefused(server, { type: "image", ext: "png", base64: "data:image/png;base64,AAAA" }, /data: prefix/);
    await assertRefused(server, { ...attached("doc", "a.txt", "x"), text: "x" }, /exactly one/, 422);
    await assertRefused(server, attached("audio", "a.wav", "RIFF"), /needs a model/, 503);
    assert.match(await read(server, attached("doc", "report.docx")), /Harbour/);
  });

  await test.step("an episode holds each item's text under its label, masked, and no bytes", async () => {
    const note = attached("doc", "note.html", "<p>DB_PASSWORD=fake-otter</p>");
    await server.add("mixed", [
      said("bea", [{ type: "text", text: "See" }, { ...note, extras: { api_key: "fake-otter" } }]),
    ]);
    assert.deepEqual([server.filesHolding("fake-otter"), server.filesHolding(note.base64)], [[], []]);
    await server.call("flush", { session_id: "mixed" });
    assert.match((await server.episodes("bea"))[0].episode, /See\s+\[DOC: note.html\]\s+DB_PASSWORD=\[redacted\]/);
  });
});

Deno.test("limits of time, memory and unpacked size hold, and a missing LibreOffice is named", async () => {
  const cases: [object, string, RegExp, number?][] = [
    [{ timeout_seconds: 0.001 }, "scan.pdf", /parsing.timeout_seconds/],
    [{ max_memory_mb: 64 }, "scan.pdf", /parsing.max_memory_mb/],
    [{ max_unpacked_bytes: 1000 }, "report.docx", /parsing.max_unpacked_bytes/],
    [{ libreoffice: "everkeep-has-no-such-program" }, "report.doc", /needs LibreOffice/, 503],
  ];
  for (const [parsing, name, cause, status] of cases) {
    await using server = await TestServer.start({ parsing });
    await assertRefused(server, attached("doc", name), cause, status);
  }
});

Deno.test("a model describes pictures and transcribes audio, with extras as context", async () => {
  await using model = scriptedModel(({ name, user }) =>
    user.includes("broken")
      ? new Response("", { status: 400 })
      : { picture: { text: "A notice." }, transcript: { text: "Ahoy." } }[name]
  );
  await using server = await TestServer.start({ multimodal: model.settings });
  assert.equal(await read(server, { ...attached("audio", "a.wav", "RIFF"), extras: { speaker: "Zoë" } }), "Ahoy.");
  assert.match(model.calls[0].user, /Zoë.*"input_audio".*"format":"wav"/);
  assert.equal(await read(server, attached("image", "notice.png")), `A notice.\n\n${NOTICE}`);
  assert.equal(await read(server, { ...attached("image", "notice.png"), name: "broken" }), NOTICE);
  await assertRefused(server, attached("audio", "broken.wav", "RIFF"), /model/, 503);
});

Deno.test("only public and listed addresses may be connected to", () => {
  const closed = [
    "127.0.0.1",
    "10.1.2.3",
    "192.168.0.1",
    "169.254.0.9",
    "100.64.0.1",
    "0.0.0.0",
    "::1",
    "fd00::1",
    "fe80::1",
    "::ffff:7f00:1",
    "64:ff9b::a00:1",
    "::7f00:1",
  ];
  assert.deepEqual(closed.filter((address) => mayConnect("host", address, [])), []);
  assert.ok(mayConnect("host", "93.184.216.34", []));
  assert.deepEqual(
    [["wiki"], ["10.1.2.3"], ["10.0.0.0/8"], ["10.2.0.0/16", "fd00::/8", "other"]].map((listed) =>
      mayConnect("wiki", "10.1.2.3", listed)
    ),
    [true, true, true, false],
  );
});

Deno.test("http(s):// keeps off private addresses, by name and after a redirect", async () => {
  const asked: string[] = [];
  await using site = serveOnLoopback(({ url }) => {
    const { pathname, port } = new URL(url);
    asked.push(pathname);
    const location = { "/moved": "/note", "/inward": `http://127.0.0.1:${port}/secret`, "/loop": "/loop" }[pathname];
    if (location) return new Response(null, { status: 302, headers: { location } });
    const status = pathname === "/gone" ? 404 : 200;
    return new Response(pathname === "/big" ? "x".repeat(2000) : "Tide at six", {
      status,
      headers: { "content-type": "text/plain" },
    });
  });
  const byName = site.url.replace("127.0.0.1", "localhost");
  await using server = await TestServer.start();
  for (const base of [site.url, byName]) {
    await assertRefused(server, { type: "doc", uri: `${base}/note` }, /not a public address/);
  }
  assert.equal(asked.length, 0);

  server.settings.multimodal = { http_uri_allow_hosts: ["localhost"], file_uri_max_bytes: 1000 };
  await server.restart();
  assert.equal(await read(server, { type: "doc", uri: `${byName}/moved` }), "Tide at six");
  for (
    const [path, cause] of Object.entries({
      inward: /not a public/,
      loop: /redirects more/,
      gone: /404/,
      big: /over 1000 bytes/,
    })
  ) {
    await assertRefused(server, { type: "doc", uri: `${byName}/${path}` }, cause);
  }
  assert.ok(!asked.includes("/secret"));
});

Deno.test("file:// reads only listed folders, and a resend needs no file", async () => {
  using disk = temporaryRoot();
  const at = (path: string) => ({ type: "doc", uri: pathToFileURL(join(disk.path, path)).href });
  for (const folder of ["open", "open-not"]) {
    Deno.mkdirSync(join(disk.path, folder));
    Deno.writeTextFileSync(join(disk.path, folder, "a.txt"), folder);
  }
  Deno.symlinkSync(join(disk.path, "open-not/a.txt"), join(disk.path, "open/link.txt"));
  await using server = await TestServer.start();
  await assertRefused(server, at("open/a.txt"), /file_uri_allow_dirs/);

  server.settings.multimodal = { file_uri_allow_dirs: [join(disk.path, "open")] };
  await server.restart();
  for (const path of ["open-not/a.txt", "open/link.txt", "open/none.txt", "open"]) {
    await assertRefused(server, at(path), /file_uri_allow_dirs/);
  }
  await send(server, at("open/a.txt"), "s");
  Deno.removeSync(join(disk.path, "open/a.txt"));
  assert.equal((await send(server, at("open/a.txt"), "s")).status, 200);
  assert.deepEqual((await server.buffered("ann", "s")).map(({ content }) => content[0].parsed_content), ["open"]);
});

Deno.test("an upload needs its signature, in time and within its size, and is erased with its user", async () => {
  await using server = await TestServer.start();
  const signed = await sign(server, { fileId: "a", fileName: "a.md", fileType: "image" });
  const { objectKey, objectSignedInfo: { url, maxSize } } = signed.result.data.objectList[0];
  const item = { type: "doc", uri: objectKey };
  assert.equal((await upload(server, url.replace("max_size=", "max_size=9"), "x")).status, 403);
  assert.equal((await upload(server, url, new Uint8Array(maxSize + 1))).status, 413);
  await assertRefused(server, item, /Nothing was uploaded/);

  await server.restart();
  assert.equal((await upload(server, url, "Moor at pier seven")).status, 204);
  assert.deepEqual(server.filesHolding("pier seven"), []);
  assert.equal(await read(server, item), "Moor at pier seven");
  await server.call("delete", { user_id: "ann" });
  await assertRefused(server, item, /Nothing was uploaded/);
  server.clock.jump(16 * MINUTE);
  assert.equal((await upload(server, url, "late")).status, 403);
});

Deno.test("signed uploads take only so much disk, and one owner's only a part of that", async () => {
  await using server = await TestServer.start({ multimodal: { max_stored_upload_bytes: 1_000_000 } });
  const [app, ann, bob] = [
    await keyFor(server, {}),
    await keyFor(server, { owner: { track: "user", id: "ann" } }),
    await keyFor(server, { owner: { track: "user", id: "bob" } }),
  ];
  const put = async ({ headers }: typeof app, size: number) => {
    const objectList = [{ fileId: "a", fileName: "a.txt", fileType: "file" }];
    const { body } = await server.request("POST", "/api/v2/object/sign", { objectList }, headers);
    return await upload(server, body.result.data.objectList[0].objectSignedInfo.url, new Uint8Array(size));
  };
  assert.equal((await put(ann, 60_000)).status, 204);
  await server.restart();
  const { status, error } = await put(ann, 60_000);
  assert.equal(status, 429);
  assert.match(error.message, /One owner's uploads may take 100000 bytes.*max_stored_upload_bytes/);
  assert.equal((await put(bob, 60_000)).status, 204);
  await server.post("delete", { user_id: "ann" }, ann.headers);
  assert.equal((await put(ann, 60_000)).status, 204);

  const together = await Promise.all([put(app, 500_000), put(app, 500_000)]);
  assert.ok(together.some(({ status }) => status === 429));
  assert.equal((await put(app, 900_000)).status, 429);
  await server.restart(() => server.clock.jump(8 * DAY));
  assert.equal((await put(app, 900_000)).status, 204);
});

Deno.test("sign fails in its own envelope", async () => {
  await using server = await TestServer.start();
  const object = (fileId: string, fileType = "file") => ({ fileId, fileName: "a.txt", fileType });
  const answers = [
    await sign(server, object("a", "audio")),
    await sign(server, ...Array.from({ length: 51 }, (_, at) => object(`${at}`))),
    await sign(server, object("a"), object("a")),
    await sign(server, { fileId: "a" }),
    (await server.request("POST", "/api/v2/object/sign", "{")).body,
  ];
  assert.deepEqual(
    answers.map(({ status, result }) => [status, result.data]),
    [1002, 1007, 1009, 2018, 20003].map((status) => [status, null]),
  );
});
