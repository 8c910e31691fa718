import { forgetOwner } from "../actions/forget.js";
import { api } from "../api.js";
import { scopeName } from "../format.js";
import { backLink, heading, tabs } from "../parts.js";
import { hrefBackTo, ownerOf, pageOf } from "../routing.js";
import { casesTab, skillsTab } from "./agent.js";
import { profileTab } from "./profile.js";
import { searchTab } from "./search.js";
import { factsTab, forgottenTab, timelineTab } from "./timeline.js";

/** @param {import("../routing.js").Place} place */
export async function ownerView(place) {
  const [owner, page] = [ownerOf(place), pageOf(place)];
  const listed = (await api.listOwners(owner)).items.at(0);
  const Search = () => searchTab(owner, place, listed?.version);
  /** @type {Record<string, () => Promise<import("../dom.js").Content>>} */
  const views = owner.agent_id === undefined
    ? {
      Timeline: () => timelineTab(owner, place),
      Search,
      Facts: () => factsTab(owner, page),
      Profile: () => profileTab(owner),
      "Asked to forget": () => forgottenTab(owner, page),
    }
    : { Cases: () => casesTab(owner, page), Search, Skills: () => skillsTab(owner, page) };
  const names = Object.keys(views);
  const tab = names.find((name) => name === place.tab) ?? names[0];
  const home = hrefBackTo("owners");
  return [
    backLink(home, "Memory"),
    heading(
      owner.user_id ?? owner.agent_id,
      [listed?.name && `${listed.name} · `, `${owner.agent_id ? "Agent" : "User"} in ${scopeName(owner)}`],
      forgetOwner(owner, { label: "Forget everything", tone: "plain", next: home }),
    ),
    tabs("tab", names.map((name) => [name, name]), tab),
    await views[tab](),
  ];
}
