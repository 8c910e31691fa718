import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { delimiter, join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { statOrNull } from "../../src/support/files.ts";
import { keyFor } from "../support/keys.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { eventually, TestServer } from "../support/server.ts";
import { fillShowcase, MARKUP, showcaseModel } from "./support/showcase.ts";

const SCREENSHOTS = Deno.env.get("SCREENSHOTS");

const FLAKY_STRATEGY = `
  import { cellClosed, defineStrategy, onEvent } from "everkeep/strategy";
  let calls = 0;
  export default defineStrategy({ name: "send_digest", triggers: [onEvent(cellClosed)], maxRetries: 0,
    async execute() { if (calls++ === 0) throw new Error("The mail server refused the digest"); } });`;

async function shoot(page: Page, name: string) {
  if (!SCREENSHOTS) return;
  await page.locator("main[aria-busy=false]").waitFor();
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}.png`), animations: "disabled" });
  }
}

Deno.test("the console", async (t) => {
  await using model = showcaseModel();
  await using server = await TestServer.start({ llm: model.settings }, (root) => {
    Deno.writeTextFileSync(join(root, "digest.ts"), FLAKY_STRATEGY);
    Deno.writeTextFileSync(join(root, "ome.toml"), '[strategies.send_digest]\nfile = "digest.ts"\n');
  });
  await using site = serveOnLoopback((request) => server.handler(request));
  await using browser = await chromium.launch({
    executablePath: Deno.env.get("PATH")!.split(delimiter).map((folder) => join(folder, "chromium")).find(statOrNull),
    args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
  });
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(60_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(site.url) || faults.push(request.url()));

  const see = (text: string | RegExp) => page.locator("main").getByText(text).first().waitFor();
  const follow = (name: string | RegExp) => page.getByRole("link", { name, exact: true }).first().click();
  const press = (name: string, within = "main") =>
    page.locator(within).getByRole("button", { name, exact: true }).first().click();
  async function openOwner(id: string) {
    await page.locator("aside").getByRole("link", { name: "Memory" }).click();
    await follow(id);
    await see("Forget everything");
  }

  await t.step("an empty server says how to begin", async () => {
    await page.goto(site.url);
    await see("Nothing is remembered yet");
    await shoot(page, "empty");
    await fillShowcase(server);
  });

  await t.step("the overview charts traffic and tokens", async () => {
    await page.reload();
    await see("Needs attention");
    assert.equal(await page.locator(".plot:has(.column)").count(), 2);
    await shoot(page, "overview");
  });

  await t.step("a timeline leads to a memory beside its sources", async () => {
    await follow("Memory");
    await see("mallory");
    await shoot(page, "owners");
    await follow("ines");
    await see("Cycling to work in Berlin");
    await shoot(page, "timeline");
    await follow(/Ines moves to Lisbon/);
    await page.locator(".bubble", { hasText: "Which part of the city?" }).waitFor();
    await shoot(page, "memory");
  });

  await t.step("an episode is corrected, and its history says so", async () => {
    await press("Correct");
    await page.getByLabel("subject").fill("A new home in Lisbon");
    await shoot(page, "correcting");
    await press("Save", "dialog");
    await see("A new home in Lisbon");
    await see("edited");
    assert.equal((await server.episodes("ines")).at(-1).subject, "A new home in Lisbon");
  });

  await t.step("search explains each score", async () => {
    await openOwner("ines");
    await follow("Search");
    await page.getByRole("searchbox").fill("Which foods should I avoid?");
    await press("Search");
    await page.locator(".result:has(.signals i)", { hasText: "sesame" }).first().waitFor();
    await shoot(page, "search");
  });

  await t.step("facts and the profile are shown, and can be forgotten", async () => {
    await follow("Facts");
    await see("superseded");
    await shoot(page, "facts");
    await follow("Profile");
    await see("Allergic to sesame.");
    await shoot(page, "profile");
    await page.locator(".line", { hasText: "Cycles to the office." }).getByRole("button", { name: "Forget" }).click();
    await press("Forget", "dialog");
    await page.getByText("Cycles to the office.").waitFor({ state: "detached" });
  });

  await t.step("an agent has cases and skills", async () => {
    await openOwner("bot");
    await see("Read the first error");
    await shoot(page, "cases");
    await follow("Skills");
    await follow("Sources");
    await see("The build is failing");
  });

  await t.step("stored text stays text, and an owner can be erased", async () => {
    await openOwner("mallory");
    await page.locator("a.card").click();
    await page.locator(".bubble").getByText(MARKUP).first().waitFor();
    assert.deepEqual([await page.locator("main img").count(), await page.title()], [0, "Everkeep"]);
    await follow("← mallory");
    await press("Forget everything");
    await press("Forget", "dialog");
    await see("Each user and agent");
    assert.deepEqual(await server.episodes("mallory"), []);
  });

  await t.step("knowledge is added, searched and read", async () => {
    await follow("Knowledge");
    await press("Add a document");
    await page.getByLabel("file").setInputFiles({
      name: "router.md",
      mimeType: "text/markdown",
      buffer: Buffer.from("# Reset\nHold the pinhole button."),
    });
    await press("Add", "dialog");
    await see("router.md");
    await shoot(page, "knowledge");
    await page.getByRole("searchbox").fill("days off");
    await press("Search");
    await follow(/Holidays/);
    await see("Submit receipts");
    await shoot(page, "document");
  });

  await t.step("a dead letter is retried", async () => {
    await follow("Runs");
    await see("Strategies");
    await shoot(page, "runs");
    await follow("Dead letters");
    await see("Retry");
    await follow("send_digest");
    await see("The mail server refused");
    await see("Failed attempts");
    await shoot(page, "run");
    await press("Retry");
    await eventually(async () => assert.equal((await server.health()).ome.dead_letters, 0));
  });

  await t.step("the API reference lists each route's fields", async () => {
    await page.goto(`${site.url}/docs`);
    await page.getByText("/api/v2/memory/add").click();
    await see("defer_extraction");
    await shoot(page, "reference");
  });

  await t.step("with keys, it asks for one and shows only what that key reaches", async () => {
    const { secret } = await keyFor(server, { access: "read", owner: { track: "user", id: "tomas" } });
    await page.goto(`${site.url}/console#/owners`);
    await page.getByLabel("Key").fill(secret);
    await shoot(page, "key");
    await press("Open the console");
    await see("tomas");
    assert.equal(await page.locator("tbody tr").count(), 1);
  });

  assert.deepEqual(faults, []);
});
