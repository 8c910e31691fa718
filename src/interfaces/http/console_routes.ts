import type { Env, Hono } from "hono";
import { EverkeepError } from "../../support/errors.ts";

const PAGES = ["/console", "/console/", "/docs", "/redoc"];

/** Whether a request is for one of the console's files, or says that it is from the console. */
export function isConsoles(path: string, headers: Headers): boolean {
  return headers.has("x-everkeep-console") || path === "/" || PAGES.includes(path) || path.startsWith("/console/");
}

/**
 * The console's files hold no memory, so they need no key. A stranger gets the page with `pageStatus` 401,
 * and it asks for one.
 */
export function addConsoleRoutes<Routing extends Env>(app: Hono<Routing>, pageStatus: 200 | 401): void {
  const file = async (name: string, status?: number): Promise<Response | undefined> =>
    (await import("../console/files.ts")).consoleFile(name, status);
  app.get("/", (context) => context.redirect("/console"));
  for (const path of PAGES) {
    app.get(path, async () => (await file("index.html", pageStatus))!);
  }
  app.get("/console/*", async ({ req }) => {
    const found = await file(req.path.slice("/console/".length));
    if (!found) throw new EverkeepError("NOT_FOUND", "The console has no such file");
    return found;
  });
}
