import { Command } from "commander";
import { fetchPackages } from "../../../support/packages.ts";

export function fetchCommand(): Command {
  return new Command("fetch").description("fetch every feature's packages now, so that none is fetched at first use")
    .action(async () => {
      await fetchPackages(
        "Everkeep",
        ...["src", "strategies"].map((name) => import.meta.resolve(`../../../../${name}`)),
      );
      console.log("Every feature's packages are here.");
    });
}
