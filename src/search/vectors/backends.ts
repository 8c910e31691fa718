import { importOnDemand } from "../../support/packages.ts";
import type { Settings } from "../../support/settings/schema.ts";
import type { Folders } from "../../store/root/folders.ts";
import { VectorFile } from "./vector_file.ts";
import type { VectorBackend } from "./vector_store.ts";

export async function openVectorBackend(
  { index, milvus }: Settings,
  folders: Folders,
  embedderId: string,
): Promise<VectorBackend> {
  const fileOf = (ownerKey: string): VectorFile => new VectorFile(folders.cacheOf(ownerKey), embedderId);
  if (index.backend !== "milvus") {
    return { id: embedderId, problem: null, storeOf: fileOf, [Symbol.asyncDispose]: () => Promise.resolve() };
  }
  const { MilvusBackend } = await importOnDemand<typeof import("./milvus/backend.ts")>(
    "Milvus",
    import.meta.resolve("./milvus/backend.ts"),
  );
  return new MilvusBackend(milvus, embedderId, fileOf);
}
