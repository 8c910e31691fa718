// The console's files, served as they are written. They are imported so that a bundle or a binary holds them.

import api from "./page/api.js" with { type: "text" };
import chart from "./page/chart.js" with { type: "text" };
import dialogs from "./page/dialogs.js" with { type: "text" };
import dom from "./page/dom.js" with { type: "text" };
import format from "./page/format.js" with { type: "text" };
import icon from "./page/icon.svg" with { type: "text" };
import index from "./page/index.html" with { type: "text" };
import main from "./page/main.js" with { type: "text" };
import parts from "./page/parts.js" with { type: "text" };
import routing from "./page/routing.js" with { type: "text" };
import style from "./page/style.css" with { type: "text" };
import agent from "./page/views/agent.js" with { type: "text" };
import knowledge from "./page/views/knowledge.js" with { type: "text" };
import memory from "./page/views/memory.js" with { type: "text" };
import overview from "./page/views/overview.js" with { type: "text" };
import owner from "./page/views/owner.js" with { type: "text" };
import owners from "./page/views/owners.js" with { type: "text" };
import profile from "./page/views/profile.js" with { type: "text" };
import reference from "./page/views/reference.js" with { type: "text" };
import runs from "./page/views/runs.js" with { type: "text" };
import search from "./page/views/search.js" with { type: "text" };
import timeline from "./page/views/timeline.js" with { type: "text" };

const scripts = (folder: string, files: Record<string, string>): [string, [string, string]][] =>
  Object.entries(files).map(([name, text]) => [`${folder}${name}.js`, ["text/javascript", text]]);

const FILES = new Map<string, [type: string, text: string]>([
  ["index.html", ["text/html", index]],
  ["style.css", ["text/css", style]],
  ["icon.svg", ["image/svg+xml", icon]],
  ...scripts("", { api, chart, dialogs, dom, format, main, parts, routing }),
  ...scripts("views/", {
    agent,
    knowledge,
    memory,
    overview,
    owner,
    owners,
    profile,
    reference,
    runs,
    search,
    timeline,
  }),
]);

/** Even if stored text became markup by mistake, it could run nothing and reach no other host. */
const POLICY =
  "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

export function consoleFile(name: string, status = 200): Response | undefined {
  const [type, text] = FILES.get(name) ?? [];
  if (!type) return undefined;
  return new Response(text, {
    status,
    headers: {
      "content-type": `${type}; charset=utf-8`,
      "content-security-policy": POLICY,
      "x-content-type-options": "nosniff",
      "cache-control": "no-cache",
    },
  });
}
