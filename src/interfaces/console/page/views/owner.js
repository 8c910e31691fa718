import { post } from "../api.js";
import { forgetButton } from "../dialogs.js";
import { backLink, heading, tabs } from "../parts.js";
import { hrefOf, ownerOf } from "../routing.js";
import { casesTab, skillsTab } from "./agent.js";
import { profileTab } from "./profile.js";
import { searchTab } from "./search.js";
import { factsTab, timelineTab } from "./timeline.js";

const USER_TABS = { Timeline: timelineTab, Search: searchTab, Facts: factsTab, Profile: profileTab };
const AGENT_TABS = { Cases: casesTab, Search: searchTab, Skills: skillsTab };

export async function ownerView(place) {
  const owner = ownerOf(place);
  const views = owner.agent_id ? AGENT_TABS : USER_TABS;
  const names = Object.keys(views);
  const tab = names.includes(place.tab) ? place.tab : names[0];
  const id = owner.agent_id ?? owner.user_id;
  const forget = forgetButton({
    label: "Forget everything",
    tone: "plain",
    what: id,
    consequence: "Every message and memory of theirs is erased from disk.",
    submit: () => post("/memory/delete", owner),
    next: hrefOf("owners"),
  });
  return [
    backLink(hrefOf("owners"), "Memory"),
    heading(id, `${owner.agent_id ? "Agent" : "User"} in ${owner.app_id} / ${owner.project_id}`, forget),
    tabs("tab", Object.fromEntries(names.map((name) => [name, name])), tab),
    await views[tab](owner, place),
  ];
}
