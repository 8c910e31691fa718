import assert from "node:assert/strict";
import { posix, win32 } from "node:path";
import { escapeForWindows, isWithin } from "./paths.ts";

Deno.test("a path on another drive or share is outside a folder", () => {
  const paths = ["C:\\root", "c:\\ROOT\\a", "C:\\root\\..a", "C:\\rooted", "D:\\root\\a", "\\\\nas\\share\\root"];
  assert.deepEqual(paths.map((path) => isWithin("C:\\root", path, win32)), [true, true, true, false, false, false]);
  assert.deepEqual(["/root/a", "/", "/rooted"].map((path) => isWithin("/root", path, posix)), [true, false, false]);
});

Deno.test("only names that Windows would change or reserve are escaped", () => {
  const names = ["ann.", "NUL", "con.txt", "com1", "aux.", "conrad", "com10", "a.con", "ann"];
  assert.deepEqual(
    names.map((name) => escapeForWindows(name, (character) => `[${character}]`)),
    ["ann[.]", "[N]UL", "[c]on.txt", "[c]om1", "[a]ux[.]", "conrad", "com10", "a.con", "ann"],
  );
});
