import type { AnyStrategy } from "../src/ome/strategy.ts";
import type { Services } from "../src/strategy_api.ts";
import { detectTopicDrift } from "./detect_topic_drift.ts";
import { extractEpisode } from "./extract_episode.ts";

export const STRATEGIES: AnyStrategy<Services>[] = [extractEpisode, detectTopicDrift];
