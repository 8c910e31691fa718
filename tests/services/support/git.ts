import assert from "node:assert/strict";
import { join } from "node:path";

/** A repository `shop` with a subfolder `api` and a worktree `shop-fix`, and another repository with its name. */
export function repositoriesIn(home: string) {
  const [main, worktree, namesake] = ["shop", "shop-fix", "other/shop"].map((name) => join(home, name));
  const git = (...args: string[]) => {
    const env = { PATH: Deno.env.get("PATH")!, HOME: home };
    assert.ok(new Deno.Command("git", { args, env, clearEnv: true }).outputSync().success);
  };
  git("init", main);
  git("init", namesake);
  git(
    "-C",
    main,
    "-c",
    "user.name=Ines",
    "-c",
    "user.email=ines@example.com",
    "commit",
    "--allow-empty",
    "-m",
    "Start",
  );
  git("-C", main, "worktree", "add", worktree);
  const subfolder = join(main, "api");
  Deno.mkdirSync(subfolder);
  return { main, subfolder, worktree, namesake };
}
