// The console's files, served as they are written. They are imported so that a binary holds them.

import { createHash } from "node:crypto";
import preact from "preact" with { type: "text" };
import clientApi from "../../../dist/src/client/api.js" with { type: "text" };
import client from "../../../dist/src/client/mod.js" with { type: "text" };
import transport from "../../../dist/src/client/transport.js" with { type: "text" };
import errors from "../../../dist/src/support/errors.js" with { type: "text" };
import icon from "./page/icon.svg" with { type: "text" };
import index from "./page/index.html" with { type: "text" };
import style from "./page/style.css" with { type: "text" };
import correct from "./page/actions/correct.js" with { type: "text" };
import forget from "./page/actions/forget.js" with { type: "text" };
import targets from "./page/actions/targets.js" with { type: "text" };
import upload from "./page/actions/upload.js" with { type: "text" };
import api from "./page/api.js" with { type: "text" };
import caller from "./page/caller.js" with { type: "text" };
import chart from "./page/chart.js" with { type: "text" };
import dialogs from "./page/dialogs.js" with { type: "text" };
import dom from "./page/dom.js" with { type: "text" };
import failures from "./page/failures.js" with { type: "text" };
import format from "./page/format.js" with { type: "text" };
import library from "./page/library.js" with { type: "text" };
import main from "./page/main.js" with { type: "text" };
import parts from "./page/parts.js" with { type: "text" };
import routing from "./page/routing.js" with { type: "text" };
import sidebar from "./page/sidebar.js" with { type: "text" };
import agent from "./page/views/agent.js" with { type: "text" };
import document from "./page/views/document.js" with { type: "text" };
import knowledge from "./page/views/knowledge.js" with { type: "text" };
import memory from "./page/views/memory.js" with { type: "text" };
import overview from "./page/views/overview.js" with { type: "text" };
import owner from "./page/views/owner.js" with { type: "text" };
import owners from "./page/views/owners.js" with { type: "text" };
import profile from "./page/views/profile.js" with { type: "text" };
import reference from "./page/views/reference.js" with { type: "text" };
import runs from "./page/views/runs.js" with { type: "text" };
import search from "./page/views/search.js" with { type: "text" };
import signIn from "./page/views/sign_in.js" with { type: "text" };
import timeline from "./page/views/timeline.js" with { type: "text" };

const scripts = (folder: string, files: Record<string, string>): [string, [string, string]][] =>
  Object.entries(files).map(([name, text]) => [`${folder}${name}.js`, ["text/javascript", text]]);

const FILES = new Map<string, [type: string, text: string]>([
  ["index.html", ["text/html", index]],
  ["style.css", ["text/css", style]],
  ["icon.svg", ["image/svg+xml", icon]],
  ...scripts("", { api, caller, chart, dialogs, dom, failures, format, library, main, parts, routing, sidebar }),
  ...scripts("actions/", { correct, forget, targets, upload }),
  ...scripts("views/", {
    agent,
    document,
    knowledge,
    memory,
    overview,
    owner,
    owners,
    profile,
    reference,
    runs,
    search,
    sign_in: signIn,
    timeline,
  }),
  ...scripts("lib/", { preact, "client/mod": client, "client/api": clientApi, "client/transport": transport }),
  ...scripts("lib/support/", { errors }),
]);

/** An import map has to be inline. A browser hashes it with its line ends as LF, whatever a checkout made of them. */
const IMPORT_MAP = /<script type="importmap">(.*?)<\/script>/s.exec(index)![1].replaceAll("\r", "");

/** Even if stored text became markup by mistake, it could run nothing and reach no other host. */
const POLICY = [
  "default-src 'self'",
  `script-src 'self' 'sha256-${createHash("sha256").update(IMPORT_MAP).digest("base64")}'`,
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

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
