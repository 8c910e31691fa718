import { deleteRuns, matching } from "../../ome/history.ts";
import type { Labels } from "../../ome/strategy.ts";
import type { Services } from "../services.ts";
import type { Transaction } from "../../store/sql/database.ts";

/** For an owner or a session that is gone. Its tasks stay for whoever is following them, with nothing that names it. */
export async function purgeRuns({ scheduler }: Services, tx: Transaction, labels: Labels): Promise<void> {
  const tasks = tx.sql.updateTable("runs").where(matching(labels)).where("task_type", "is not", null);
  await scheduler.cancel(tx, labels);
  // An add's task does no work of its own. Its messages were stored, and there is nothing left to wait for.
  await tasks.where("pool", "is", null).set({ status: "success" }).execute();
  await tasks.set({ key: null, fairness_key: "", owner: null, session: null, payload: "null", error: null }).execute();
  await scheduler.purge(tx, labels);
}

/** For a session that others still use. The history of its runs names those who left. */
export async function dropFinishedRuns({ sql }: Transaction, labels: Labels): Promise<void> {
  await deleteRuns(
    sql,
    sql.selectFrom("runs").select("id").where(matching(labels)).where("task_type", "is", null)
      .where("status", "in", ["success", "cancelled"]),
  );
}
