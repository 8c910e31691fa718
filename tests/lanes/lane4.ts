import { loadLane } from "./lane.ts";

await loadLane(4);
