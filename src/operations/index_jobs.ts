// Everything that runs beside an owner's index, by the name that `indexes.run` takes.

export { retrieve, vectorsOfCell, vectorsOfRecords } from "../search/jobs.ts";
export { searchTopics } from "./knowledge/search_job.ts";
export { contribute, recall } from "./reading/recall_job.ts";
export { search, searchEncoded } from "./reading/search_job.ts";
