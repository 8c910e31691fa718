import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { delimiter, join } from "node:path";
import { chromium, type Locator } from "playwright-core";
import { revokeKey } from "../../src/store/keys/key_file.ts";
import { statOrNull } from "../../src/support/files.ts";
import { keyFor } from "../support/keys.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { temporaryRoot } from "../support/process.ts";
import { scriptedModel } from "../support/scripted_model.ts";
import { said, T0, TestServer } from "../support/server.ts";
import { fillShowcase, MARKUP, showcaseModel } from "./support/showcase.ts";

const SCREENSHOTS = Deno.env.get("SCREENSHOTS");
const [DESKTOP, PHONE] = [{ width: 1280, height: 800 }, { width: 360, height: 740 }];
const PATIENCE_MS = 120_000;

/** It fails on two of the sessions, until the file `mended` has something in it. */
const flakyStrategy = (mended: string) => `
  import { cellClosed, defineStrategy, onEvent } from "everkeep/strategy";
  export default defineStrategy({ name: "send_digest", triggers: [onEvent(cellClosed)], maxRetries: 0,
    async execute({ payload }) {
      if (!["commute", "dinner"].includes(payload.session.id) || Deno.readTextFileSync(${
  JSON.stringify(mended)
})) return;
      throw new Error("The mail server refused the digest");
    } });`;

Deno.test("the console", async (t) => {
  using folder = temporaryRoot();
  const mended = join(folder.path, "mended");
  Deno.writeTextFileSync(mended, "");
  await using model = showcaseModel();
  await using server = await TestServer.start({ llm: model.settings }, (root) => {
    Deno.writeTextFileSync(join(root, "digest.ts"), flakyStrategy(mended));
    Deno.writeTextFileSync(
      join(root, "ome.toml"),
      `[strategies.send_digest]\nfile = "digest.ts"\nallow_read = ['${mended}']\n`,
    );
  });
  /** Stands between the browser and the server, for a step that holds a request up. */
  let relay: ((request: Request) => Promise<Response>) | undefined;
  await using site = serveOnLoopback((request) => (relay ?? server.handler)(request));
  await using browser = await chromium.launch({
    executablePath: Deno.env.get("PATH")!.split(delimiter).map((folder) => join(folder, "chromium")).find(statOrNull),
    args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
  });
  const context = await browser.newContext({ viewport: DESKTOP });
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(site.url) || faults.push(request.url()));

  const [main, dialog, sidebar] = ["main", "dialog", "aside"].map((selector) => page.locator(selector));
  const drawn = () => page.locator("main[aria-busy=false]").waitFor();
  const see = (text: string | RegExp, within = main) => within.getByText(text).first().waitFor();
  const miss = (text: string | RegExp) => main.getByText(text).first().waitFor({ state: "detached" });
  const told = (text: string | RegExp) => see(text, page.locator("body > [role=status]"));
  const follow = (name: string | RegExp, within = main) =>
    within.getByRole("link", { name, exact: true }).first().click();
  const press = (name: string, within: Locator = main) =>
    within.getByRole("button", { name, exact: true }).first().click();
  const part = (selector: string, hasText: string) => main.locator(selector, { hasText }).first();
  const recalled = async (user_id: string, query: string) => (await server.call("recall", { user_id, query })).context;

  /** From a blank page, so that a step depends on no other's leavings. */
  async function open(view: string, place: Record<string, string> = {}) {
    await page.goto("about:blank");
    await page.goto(`${site.url}/console#/${view}?${new URLSearchParams(place)}`);
    await drawn();
  }

  /** Checks that the page fits a phone, and saves its pictures. */
  async function inspect(name: string) {
    await drawn();
    for (const [size, viewport] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
      await page.setViewportSize(viewport);
      const overflowing = await page.evaluate(`[...document.querySelectorAll("html, dialog, .card")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.className || box.tagName)`);
      assert.deepEqual(overflowing, [], `${name} on a ${size}`);
      if (SCREENSHOTS) {
        await page.screenshot({ path: join(SCREENSHOTS, `${name}-${size}.png`), animations: "disabled" });
      }
    }
  }

  await t.step(
    "an empty server says how to begin, names its zone, and counts none of the console's requests",
    async () => {
      await page.goto(site.url);
      await see("Nothing is remembered yet");
      await see("Times are in UTC", sidebar);
      await follow("Runs", sidebar);
      await see("Strategies");
      await follow("Overview", sidebar);
      await see("No requests in the last hour");
      await inspect("empty");
    },
  );

  await t.step("the overview follows the server without a reload", async () => {
    await fillShowcase(server);
    await main.getByRole("link", { name: "Users and agents 4" }).waitFor();
    await see("Needs attention");
    await page.locator(".plot:has(.column)").nth(1).waitFor();
    await inspect("overview");
  });

  await t.step("a timeline leads to a memory beside its sources", async () => {
    await open("owners");
    await inspect("owners");
    await follow("ines");
    await see("Cycling to work in Berlin");
    await inspect("timeline");
    await follow(/Ines moves to Lisbon/);
    await part(".bubble", "Which part of the city?").waitFor();
    await inspect("memory");
  });

  await t.step("the browser's Back closes a dialog", async () => {
    await press("Correct");
    await dialog.getByLabel("What happened").waitFor();
    await page.goBack();
    await dialog.waitFor({ state: "detached" });
    await follow(/Ines moves to Lisbon/);
    await part(".bubble", "Which part of the city?").waitFor();
  });

  await t.step("an edit of only spaces is refused, and a stale one shows both texts", async () => {
    await press("Correct");
    const text = dialog.getByLabel("What happened");
    await text.fill("   ");
    await press("Save", dialog);
    await see("Episode was refused: the text is only space. Change it and try again.", dialog);

    const { id } = (await server.episodes("ines")).at(-1);
    const theirs = "Ines moved to Lisbon. Another tab wrote this.";
    await server.call("update", { memory_type: "episode", memory_id: id, patch: { episode: theirs } });
    const mine = "Ines moved to Lisbon in May. Her greyhound Biscuit is unsure about the hills.";
    await text.fill(mine);
    await press("Save", dialog);
    await see(theirs, dialog);
    assert.deepEqual([await text.inputValue(), (await server.episodes("ines")).at(-1).episode], [mine, theirs]);
    await inspect("conflict");
    await press("Save", dialog);
    await told(/^Corrected/);
    assert.equal((await server.episodes("ines")).at(-1).episode, mine);
    await see("edited");
  });

  await t.step("forgetting a message says first what a correction will lose", async () => {
    await press("Forget", part(".bubble", "tram 28"));
    await see("Her greyhound Biscuit is unsure about the hills.", dialog.locator(".notice"));
    await inspect("forgetting");
    await press("Cancel", dialog);
    assert.match((await server.episodes("ines")).at(-1).episode, /Biscuit/);
  });

  await t.step("search gets what an app's recall gets, and has a budget", async () => {
    const request = { app_id: "default", project_id: "default", user_id: "ines", query: "Am I allergic to sesame?" };
    await server.embedded();
    await open("owner", { user_id: "ines", tab: "Search" });
    await page.getByRole("searchbox").fill(request.query);
    const sent = page.waitForRequest(/recall/);
    await press("Search");
    assert.deepEqual((await sent).postDataJSON(), { ...request, explain: true });
    await part(".result:has(.signals i)", "sesame").waitFor();
    assert.match((await main.locator("details pre").textContent())!, /^<recalled_memory>.*allergic to sesame/s);
    await inspect("search");
    await page.getByLabel("Token budget").fill("1");
    await press("Search");
    await see("A prompt would get no memory");
  });

  await t.step("a fact is corrected, and forgotten with the sentence that says it", async () => {
    await open("owner", { user_id: "ines", tab: "Facts" });
    await inspect("facts");
    await press("Correct", part(".line", "booked Casa Verde"));
    await dialog.getByRole("textbox").fill("Ines booked Casa Verde for four on 15 May 2026.");
    await press("Save", dialog);
    await see("for four");
    assert.match(await recalled("ines", "How many is the table at Casa Verde for?"), /for four/);

    await press("Forget", part(".line", "Ines lives in Berlin"));
    await see("I live in Berlin", dialog);
    await press("Forget", dialog);
    await told(/^Erased .*fact/);
    assert.doesNotMatch(await recalled("ines", "Have I lived in Berlin?"), /live in Berlin/);
  });

  await t.step("a profile item is corrected, and one that has gone meanwhile is not called forgotten", async () => {
    const data = { category: "music", description: "Plays the oboe." };
    const operation = { action: "add", type: "explicit_info", data };
    const { results: [{ new_item_id }] } = await server.call("edit", { user_id: "ines", operations: [operation] });
    await open("owner", { user_id: "ines", tab: "Profile" });
    await inspect("profile");
    await follow("Asked to forget");
    await see("Nothing is hidden");
    await follow("Profile");
    await press("Correct", part(".line", "oboe"));
    await dialog.getByLabel("Description").fill("Plays the bassoon.");
    await press("Save", dialog);
    await press("Forget", part(".line", "bassoon"));
    const deletion = { action: "delete", type: "explicit_info", item_id: new_item_id };
    await server.call("edit", { user_id: "ines", operations: [deletion] });
    await press("Forget", dialog);
    await told("Nothing was erased: it was already gone.");
  });

  await t.step("an open conversation is at the top, grows, and can be corrected while it does", async () => {
    const say = (content: string) => server.call("add", { user_id: "noor", messages: [{ role: "user", content }] });
    await say("I live in Chicago.");
    await open("owner", { user_id: "noor" });
    await press("Correct", part(".open .bubble", "Chicago"));
    await dialog.getByRole("textbox").fill("I live in Denver.");
    await say("My locker code is a quokka.");
    await see("quokka");
    await press("Save", dialog);
    await see("I live in Denver.");
    await inspect("open");
    await press("Forget", part(".bubble", "quokka"));
    await press("Forget", dialog);
    await told("Erased 1 message.");
    await press("Close now");
    await miss("Open conversation");
    assert.match((await server.episodes("noor"))[0].episode, /Denver\.\s*$/);
  });

  await t.step("what another tab has forgotten is not counted again", async () => {
    await press("Forget everything");
    await see(/This erases 1 message(,| and) 1 episode/, dialog);
    await server.call("delete", { user_id: "noor" });
    await press("Forget", dialog);
    await page.waitForURL(/owners/);
    await told("Nothing was erased: it was already gone.");
  });

  await t.step("a message with Windows line endings that is saved untouched is not rewritten", async () => {
    await server.add("pasted", [said("uma", "First line.\r\nSecond line.")]);
    await open("owner", { user_id: "uma" });
    await press("Correct", part(".bubble", "Second line."));
    await dialog.getByRole("textbox").waitFor();
    await press("Save", dialog);
    await told("Nothing was changed.");
    assert.equal((await server.buffered("uma", "pasted"))[0].content, "First line.\r\nSecond line.");
  });

  await t.step("a knowledge base that goes with its owner is counted, before and after", async () => {
    await server.request("POST", "/api/v2/knowledge_bases", { name: "Notes", owner_id: "vera" });
    await open("owner", { user_id: "vera" });
    await press("Forget everything");
    await see("This erases 1 knowledge base.", dialog);
    await press("Forget", dialog);
    await told("Erased 1 knowledge base.");
  });

  await t.step("a message in a group's open conversation is forgotten for all, from a search too", async () => {
    await server.add("trip", [said("rosa", "My passport number is a capybara."), said("sam", "Noted.", T0 + 1000)]);
    await server.embedded();
    await open("owner", { user_id: "rosa", tab: "Search", query: "What is my passport number?" });
    await press("Forget", part(".result", "capybara"));
    await see("It goes for everyone in this chat.", dialog);
    await press("Forget", dialog);
    await miss("capybara");
    assert.deepEqual((await server.buffered("sam", "trip")).map(({ content }) => content), ["Noted."]);
  });

  await t.step("forgetting a member of a group says what stays, and can erase that too", async () => {
    await server.remember("club", [said("olga", "My wombat is ill."), said("piet", "Poor thing.", T0 + 1000)]);
    await server.call("add", { user_id: "quinn", session_id: "club", messages: [{ role: "user", content: "Mine." }] });
    await open("owner", { user_id: "olga" });
    await press("Forget everything");
    await see("What stays: the others' copies of 1 group chat", dialog);
    await inspect("group");
    await dialog.getByLabel(/Also erase/).check();
    await press("Forget", dialog);
    await told(/^Erased 4 messages(,| and) 2 episodes/);
    assert.deepEqual(await server.episodes("piet"), []);
    assert.equal((await server.call("open", { user_id: "quinn" })).total_count, 1);
  });

  await t.step("an agent has cases and skills", async () => {
    await open("owner", { agent_id: "bot" });
    await see("Read the first error");
    await inspect("cases");
    await follow("Skills");
    await see("Reproduce it locally");
    await follow("Sources");
    await see("The build is failing");
  });

  await t.step("stored text stays text", async () => {
    await open("owners");
    await see(MARKUP);
    await follow("mallory");
    await main.locator("a.card").click();
    await see(MARKUP, part(".bubble", "bold?"));
    assert.deepEqual([await main.locator("img").count(), await page.title()], [0, "Memory · Everkeep"]);
    await inspect("markup");
  });

  await t.step("owners are found by name and scope, and the keyboard's way back keeps the place", async () => {
    await Promise.all(Array.from({ length: 45 }, (_, at) => {
      const message = said(`c${100 + at}`, "Hello", T0, { sender_name: `Zoë Number ${at}` });
      return server.add(`chat${at}`, [message], { app_id: "shop" });
    }));
    await open("owners");
    await page.getByLabel("App", { exact: true }).fill("shop");
    await page.keyboard.press("Enter");
    await miss("mallory");
    await page.getByRole("searchbox").fill("ZOE number");
    await page.keyboard.press("Enter");
    await page.waitForURL(/search=ZOE/);
    await drawn();
    await follow("Next");
    await main.getByRole("link", { name: "c139" }).focus();
    const placeNow = () => page.evaluate("[location.hash, scrollY, document.activeElement.textContent]");
    const place = await placeNow() as [string, number, string];
    assert.ok(place[1] > 0);
    for (
      const back of [() => page.goBack(), () => page.keyboard.press("Tab").then(() => page.keyboard.press("Enter"))]
    ) {
      await page.keyboard.press("Enter");
      await see("Open conversation");
      await back();
      await see("Page 2 of 3");
      assert.deepEqual(await placeNow(), place);
    }
  });

  await t.step("a refresh keeps what is being typed", async () => {
    const box = page.getByRole("searchbox");
    await box.fill("half a wor");
    await server.add("late", [said("c120a", "Hello", T0, { sender_name: "Zoë Number Late" })], { app_id: "shop" });
    await see("c120a");
    await page.keyboard.type("d");
    assert.equal(await box.inputValue(), "half a word");
  });

  const choose = (name: string, text: string) =>
    dialog.getByLabel("File").setInputFiles({ name, mimeType: "text/markdown", buffer: Buffer.from(text) });
  const documentsIn = async (app_id: string) =>
    (await server.request("GET", `/api/v2/knowledge/documents?app_id=${app_id}`)).data.documents
      .map(({ title }: { title: string }) => title);

  await t.step("a document goes into the scope that is shown, pages, and opens at a hit's passage", async () => {
    await open("knowledge");
    await inspect("knowledge");
    await page.getByLabel("App", { exact: true }).fill("no spaces");
    await press("Search");
    await see(/^App id was refused: .* Change it and try again/, page.locator("#banner"));
    await page.getByLabel("App", { exact: true }).fill("plant");
    await press("Add a document");
    await see("Add a document to plant / default", dialog);
    const parts = Array.from({ length: 300 }, (_, at) => `# Part ${at + 1}\nReserved.`);
    parts[277] = "# Boiler\nDescale the boiler with citric acid.";
    await choose("manual.md", parts.join("\n"));
    await press("Add", dialog);
    await told("Added 300 topics.");
    assert.deepEqual([await documentsIn("plant"), await documentsIn("default")], [["manual.md"], ["Staff handbook"]]);

    await server.embedded();
    await page.getByRole("searchbox").fill("xqzvk wjplm");
    await press("Search");
    await see("Nothing related");
    await page.getByRole("searchbox").fill("citric acid");
    await press("Search");
    await follow(/Boiler/);
    await see("Page 14 of 15");
    const { y } = (await part("mark", "Descale the boiler").boundingBox())!;
    assert.ok(y > 0 && y < DESKTOP.height);
    await inspect("document");
    await follow("← Knowledge");
    await see("citric acid");
    assert.equal(await page.getByRole("searchbox").inputValue(), "citric acid");
  });

  await t.step("a knowledge base is searched and read in the same way, and its document forgotten", async () => {
    const post = (path: string, body: object) => server.request("POST", `/api/v2/knowledge_bases${path}`, body);
    const { id } = (await post("", { name: "Recipes", owner_id: "chef" })).data;
    await open("knowledge");
    await follow("Recipes");
    await see("No documents here");
    const text = "# Bread\nProve it overnight.\n# Soup\nSimmer the lentils.";
    await post(`/${id}/documents`, { title: "Winter", content: { type: "text", text } });
    await see("Winter");
    await server.embedded();
    await page.getByRole("searchbox").fill("lentils");
    await press("Search");
    await follow(/Soup/);
    await part("mark", "Simmer the lentils.").waitFor();
    await press("Forget");
    await press("Forget", dialog);
    await told("Erased 2 topics.");
    await see("Nothing related");
  });

  for (const stage of ["before", "after"]) {
    await t.step(`an upload that is cancelled ${stage} the server has read it adds nothing`, async () => {
      const [held, released, ended] = Array.from({ length: 3 }, () => Promise.withResolvers<void>());
      relay = async (request) => {
        if (request.method !== "POST" || !request.url.endsWith("/documents")) return await server.handler(request);
        const whole = new Request(request.url, {
          method: "POST",
          headers: request.headers,
          body: await request.bytes(),
        });
        const early = stage === "after" && await server.handler(whole);
        held.resolve();
        await released.promise;
        return early || await server.handler(whole).finally(ended.resolve);
      };
      await open("knowledge");
      await press("Add a document");
      await choose("wrong.md", "# Wrong\nNot this one.");
      await press("Add", dialog);
      await held.promise;
      await dialog.getByRole("progressbar").waitFor();
      await press("Cancel", dialog);
      await told("Cancelled. Nothing was added.");
      released.resolve();
      if (stage === "before") await ended.promise;
      relay = undefined;
      assert.deepEqual(await documentsIn("default"), ["Staff handbook"]);
    });
  }

  await t.step("one dead letter is dismissed, and another's retry is followed to its end", async () => {
    await open("runs", { status: "dead_letter" });
    await inspect("runs");
    await press("Dismiss");
    await main.locator("tbody tr").nth(1).waitFor({ state: "detached" });
    await follow("send_digest", main.locator("table"));
    await see("Failed attempts");
    await inspect("run");
    Deno.writeTextFileSync(mended, "yes");
    await press("Retry");
    await see("success", main.locator("header"));
    assert.equal((await server.health()).ome.dead_letters, 0);
  });

  await t.step("without the server, a page stays and says so, and health is unknown until it is back", async () => {
    await open("owner", { user_id: "ines" });
    await context.setOffline(true);
    await see(/The server does not answer\. Check that it is running.* may be out of date/, page.locator("#banner"));
    await see("Lisbon");
    await follow("Overview", sidebar);
    await see("Unknown");
    await inspect("offline");
    await context.setOffline(false);
    await see("Healthy");
  });

  await t.step("a model that never answers is named on the overview", async () => {
    const answer = Promise.withResolvers<void>();
    await using silent = scriptedModel(() => answer.promise);
    await using stalled = await TestServer.start({ llm: { ...silent.settings, stall_seconds: 0.2 } });
    using cleanup = new DisposableStack();
    cleanup.defer(answer.resolve);
    cleanup.defer(() => relay = undefined);
    relay = stalled.handler;
    await open("overview");
    await see("Healthy");
    await stalled.remember("s", [said("ann", "Hello")]);
    await see(/The chat model .*\d+ s/);
    await see("Needs attention");
    await page.goto("about:blank");
  });

  await t.step("the API reference is enough to add and recall", async () => {
    await page.goto(`${site.url}/docs`);
    await see("Authorization: Bearer <key>");
    await inspect("reference");
    let answer = "";
    await server.call("delete", { user_id: "ines" });
    for (const command of await main.locator("pre.first").allTextContents()) {
      await server.embedded();
      const { stdout } = await new Deno.Command("sh", { args: ["-c", command], env: { no_proxy: "*" } }).output();
      answer = new TextDecoder().decode(stdout);
    }
    assert.match(JSON.parse(answer).data.context, /I am allergic to sesame/);
    const add = part("details", "/api/v2/memory/add");
    await add.locator("summary").click();
    await see("either string", add);
    await see(/^or list of/, add);
    await inspect("operation");
  });

  await t.step("a wrong key is refused; a right one is named, shows what it reaches, and can be left", async () => {
    const { id, secret } = await keyFor(server, { access: "read", owner: { track: "user", id: "tomas" } });
    const signIn = async (key: string) => {
      await page.getByLabel("Key").fill(key);
      await press("Open the console");
    };
    await open("owners");
    await signIn("ek_wrong");
    await see("That key was refused");
    await inspect("key");
    await signIn(secret);
    await see("test · read access to user tomas in default / default", sidebar);
    await see("tomas");
    assert.equal(await main.locator("tbody tr").count(), 1);
    await follow("tomas");
    await see("Timeline");
    assert.equal(await main.getByRole("button").count(), 0);
    await follow("Knowledge", sidebar);
    await see("No knowledge base");

    await follow("Overview", sidebar);
    await see("As far as your key reaches");
    await see("Healthy");
    Deno.writeTextFileSync(server.pathOf("tomas", "user.md"), "---\n: [\n---\n");
    await see("1 of your markdown files");
    await inspect("scoped");

    await press("Sign out", sidebar);
    await see("This server needs a key");
    assert.equal(await page.evaluate("sessionStorage.length"), 0);
    await signIn(secret);
    await see("As far as your key reaches");
    await revokeKey(server.root, id);
    await see("That key was refused");
  });

  assert.deepEqual(faults, []);
});
