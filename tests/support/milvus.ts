import { digest } from "../../src/support/hash.ts";

/** When this names a Milvus server, every test's root keeps its vectors there. */
const MILVUS_URI = Deno.env.get("EVERKEEP_TEST_MILVUS");

export function milvusSettings(uri: string, collection_prefix: string) {
  return { index: { backend: "milvus" }, milvus: { uri, collection_prefix } };
}

export function vectorSettingsFor(root: string) {
  return MILVUS_URI ? milvusSettings(MILVUS_URI, `test_${digest(root)}`) : {};
}
