import { key } from "./api.js";
import { frame, h } from "./dom.js";
import { scopeName } from "./format.js";
import { button } from "./parts.js";

/** @typedef {import("everkeep/client").Output<"whoami">} Caller */

const THEME_ITEM = "everkeep.theme";

/** Each with its views. The first is where its link leads. */
const SECTIONS = {
  Overview: ["overview"],
  Memory: ["owners", "owner", "memory"],
  Knowledge: ["knowledge", "document"],
  Runs: ["runs", "run"],
  "API reference": ["reference"],
};

const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem(THEME_ITEM) ?? "system";

/** @param {string} view @param {Caller | undefined} caller */
export function sidebar(view, caller) {
  return [
    button("Skip to the page", () => frame("main").focus(), "skip"),
    h("a.brand", { href: "#/overview" }, h("img", { src: "/console/icon.svg", alt: "" }), "Everkeep"),
    h(
      "nav",
      Object.entries(SECTIONS).map(([name, views]) =>
        h("a", { href: `#/${views[0]}`, "aria-current": views.includes(view) ? "page" : null }, name)
      ),
    ),
    h(
      "footer.muted.small",
      caller?.key && h("p", h("b", caller.key.name || caller.key.id), " · ", reachOf(caller)),
      caller && h("p", `Times are in ${caller.timezone}`),
      h(".row", caller?.key && button("Sign out", signOut, "quiet"), button("Light or dark", switchTheme, "quiet")),
    ),
  ];
}

/** @param {Caller} caller */
function reachOf({ access, app_id, project_id, user_id, agent_id }) {
  const scope = app_id && project_id ? scopeName({ app_id, project_id }) : "every scope";
  const owner = user_id ? `user ${user_id} in ` : agent_id ? `agent ${agent_id} in ` : "";
  return `${access} access to ${owner}${scope}`;
}

/** Loading the page anew leaves nothing of what the key saw. */
function signOut() {
  key.drop();
  location.assign("/console");
}

function switchTheme() {
  const isDark = dataset.theme === "system"
    ? matchMedia("(prefers-color-scheme: dark)").matches
    : dataset.theme === "dark";
  localStorage.setItem(THEME_ITEM, dataset.theme = isDark ? "light" : "dark");
}
