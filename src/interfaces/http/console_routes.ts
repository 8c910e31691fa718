import type { Hono } from "hono";
import { STRANGER } from "../../memory/grant.ts";
import { EverkeepError } from "../../support/errors.ts";
import type { Routing } from "./route.ts";

const PAGES = ["/console", "/console/", "/docs", "/redoc"];

/** Whether a request is for one of the console's files, or says that it is from the console. */
export function isConsoles(path: string, headers: Headers): boolean {
  return headers.has("x-everkeep-console") || path === "/" || PAGES.includes(path) || path.startsWith("/console/");
}

/** The console's files hold no memory, so they need no key. A stranger gets the page with 401, and it asks for one. */
export function addConsoleRoutes(app: Hono<Routing>): void {
  const file = async (name: string, status?: number): Promise<Response | undefined> =>
    (await import("../console/files.ts")).consoleFile(name, status);
  app.get("/", (context) => context.redirect("/console"));
  app.on("GET", PAGES, async ({ env }) => (await file("index.html", env.grant === STRANGER ? 401 : 200))!);
  app.get("/console/*", async ({ req }) => {
    const found = await file(req.path.slice("/console/".length));
    if (!found) throw new EverkeepError("NOT_FOUND", "The console has no such file");
    return found;
  });
}
