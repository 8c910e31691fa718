// Imported rather than read, so that a bundle or a binary holds them. A new file in `config/` needs its line.

import everos from "../../../config/everos.toml" with { type: "text" };
import ome from "../../../config/ome.toml" with { type: "text" };
import audioTranscript from "../../../config/prompt_slots/audio_transcript.yaml" with { type: "text" };
import boundaryDetection from "../../../config/prompt_slots/boundary_detection.yaml" with { type: "text" };
import caseExtract from "../../../config/prompt_slots/case_extract.yaml" with { type: "text" };
import episodeExtract from "../../../config/prompt_slots/episode_extract.yaml" with { type: "text" };
import episodeReflect from "../../../config/prompt_slots/episode_reflect.yaml" with { type: "text" };
import factExtract from "../../../config/prompt_slots/fact_extract.yaml" with { type: "text" };
import foresightExtract from "../../../config/prompt_slots/foresight_extract.yaml" with { type: "text" };
import knowledgeOutline from "../../../config/prompt_slots/knowledge_outline.yaml" with { type: "text" };
import knowledgeOverview from "../../../config/prompt_slots/knowledge_overview.yaml" with { type: "text" };
import knowledgeSummaries from "../../../config/prompt_slots/knowledge_summaries.yaml" with { type: "text" };
import pictureDescription from "../../../config/prompt_slots/picture_description.yaml" with { type: "text" };
import profileExtract from "../../../config/prompt_slots/profile_extract.yaml" with { type: "text" };
import searchOrder from "../../../config/prompt_slots/search_order.yaml" with { type: "text" };
import searchReview from "../../../config/prompt_slots/search_review.yaml" with { type: "text" };
import skillCluster from "../../../config/prompt_slots/skill_cluster.yaml" with { type: "text" };
import skillExtract from "../../../config/prompt_slots/skill_extract.yaml" with { type: "text" };
import ranking from "../../../config/ranking.json" with { type: "text" };

const PACKAGED: Record<string, string> = {
  "everos.toml": everos,
  "ome.toml": ome,
  "prompt_slots/audio_transcript.yaml": audioTranscript,
  "prompt_slots/boundary_detection.yaml": boundaryDetection,
  "prompt_slots/case_extract.yaml": caseExtract,
  "prompt_slots/episode_extract.yaml": episodeExtract,
  "prompt_slots/episode_reflect.yaml": episodeReflect,
  "prompt_slots/fact_extract.yaml": factExtract,
  "prompt_slots/foresight_extract.yaml": foresightExtract,
  "prompt_slots/knowledge_outline.yaml": knowledgeOutline,
  "prompt_slots/knowledge_overview.yaml": knowledgeOverview,
  "prompt_slots/knowledge_summaries.yaml": knowledgeSummaries,
  "prompt_slots/picture_description.yaml": pictureDescription,
  "prompt_slots/profile_extract.yaml": profileExtract,
  "prompt_slots/search_order.yaml": searchOrder,
  "prompt_slots/search_review.yaml": searchReview,
  "prompt_slots/skill_cluster.yaml": skillCluster,
  "prompt_slots/skill_extract.yaml": skillExtract,
  "ranking.json": ranking,
};

/** One of the defaults that ship in `config/`. */
export function readPackaged(path: string): string {
  if (path in PACKAGED) return PACKAGED[path];
  throw new Error(`config/${path} is not listed in src/support/settings/packaged.ts`);
}
