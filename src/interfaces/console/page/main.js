import { useKey } from "./api.js";
import { h, nodesOf } from "./dom.js";
import { empty, field } from "./parts.js";
import { currentPlace, refresh } from "./routing.js";
import { documentView, knowledgeView } from "./views/knowledge.js";
import { memoryView } from "./views/memory.js";
import { overviewView } from "./views/overview.js";
import { ownerView } from "./views/owner.js";
import { ownersView } from "./views/owners.js";
import { referenceView } from "./views/reference.js";
import { runsView, runView } from "./views/runs.js";

/** A view takes its place's parameters and resolves to what it shows. */
const VIEWS = new Map(Object.entries({
  overview: overviewView,
  owners: ownersView,
  owner: ownerView,
  memory: memoryView,
  knowledge: knowledgeView,
  document: documentView,
  runs: runsView,
  run: runView,
  reference: referenceView,
}));

const main = document.querySelector("main");
let latest = 0;

async function show() {
  const turn = ++latest;
  const { view, parameters } = currentPlace();
  for (const link of document.querySelectorAll("aside nav a")) {
    link.ariaCurrent = link.dataset.views.split(" ").includes(view) ? "page" : null;
  }
  main.ariaBusy = "true";
  const content = await (VIEWS.get(view) ?? overviewView)(parameters)
    .catch((error) => error.status === 401 ? keyForm() : empty("This cannot be shown", error.message));
  // A slow view must not replace one that was asked for after it.
  if (turn !== latest) return;
  main.replaceChildren(...nodesOf(content));
  main.ariaBusy = "false";
}

function keyForm() {
  function onsubmit(event) {
    event.preventDefault();
    useKey(new FormData(event.target).get("key").trim());
    refresh();
  }
  return h(
    "form.card.sign-in",
    { onsubmit },
    h("h1", "This server needs a valid key"),
    h("p.muted", "It is kept in this tab only. To make one, run this where the server is:"),
    h("pre", "everkeep keys create --access admin"),
    field("Key", h("input", { name: "key", type: "password", required: true, pattern: "\\s*[!-~]+\\s*" })),
    h("button.primary", "Open the console"),
  );
}

const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem("everkeep.theme") ?? "system";
document.querySelector("#theme").onclick = () => {
  const isDark = dataset.theme === "system"
    ? matchMedia("(prefers-color-scheme: dark)").matches
    : dataset.theme === "dark";
  localStorage.setItem("everkeep.theme", dataset.theme = isDark ? "light" : "dark");
};
addEventListener("hashchange", show);
show();
