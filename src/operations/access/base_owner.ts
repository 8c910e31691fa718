import type { KnowledgeBase } from "../../memory/kinds/mod.ts";
import { type Owner, ownerIn } from "../../memory/owner.ts";
import type { Folders } from "../../store/root/folders.ts";

/**
 * Whose a knowledge base is, for keys and for erasure. One without an `owner_id` is its own, so only a key to the whole
 * scope reaches it. An id that does not say what it names is a user's, unless only an agent has it.
 */
export function ownerOfBase(
  folders: Folders,
  library: Owner,
  { ownerId, ownerTrack }: Pick<KnowledgeBase, "ownerId" | "ownerTrack">,
): Owner {
  if (ownerId === null) return library;
  if (ownerTrack) return ownerIn(library, ownerTrack, ownerId);
  const [user, agent] = [ownerIn(library, "user", ownerId), ownerIn(library, "agent", ownerId)];
  return folders.find(agent) && !folders.find(user) ? agent : user;
}
