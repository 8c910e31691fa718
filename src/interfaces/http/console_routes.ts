import type { Env, Hono } from "hono";
import { EverkeepError } from "../../support/errors.ts";

/**
 * The console's files hold no memory, so they need no key. A stranger gets the page with `pageStatus` 401,
 * and it asks for one.
 */
export function addConsoleRoutes<Routing extends Env>(app: Hono<Routing>, pageStatus: 200 | 401): void {
  const file = async (name: string, status?: number): Promise<Response | undefined> =>
    (await import("../console/files.ts")).consoleFile(name, status);
  app.get("/", (context) => context.redirect("/console"));
  for (const path of ["/console", "/console/", "/docs", "/redoc"]) {
    app.get(path, async () => (await file("index.html", pageStatus))!);
  }
  app.get("/console/*", async ({ req }) => {
    const found = await file(req.path.slice("/console/".length));
    if (!found) throw new EverkeepError("NOT_FOUND", "The console has no such file");
    return found;
  });
}
