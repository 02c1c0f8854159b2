/** Erases what past windows hold of a column that has been taken out of `keep_columns`. */
import { queryPages, updateDocument } from "../../ports/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Spec } from "../../spec/spec.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { hasWithdrawn, optionsOf } from "../options.ts";
import type { Monitor } from "../state.ts";
import { erased, type Window } from "./window.ts";
import { eraseWindow, updateWindow } from "./write-window.ts";

const PAGE = 50;

/** Reads every window, but only after a change. A monitor of version 0.1.0 has no count, and is read once. */
export async function eraseWithdrawnColumns(
  runtime: Runtime,
  { name, spec, withdrawals }: Monitor,
): Promise<void> {
  if (!spec || withdrawals === 0) return;
  const query = { where: { monitor: name }, limit: PAGE };
  for await (const windows of queryPages<Window>(runtime.store, MONITOR_COLLECTIONS.windows, query))
    for (const window of windows) if (hasWithdrawn(window.spec, spec)) await withdraw(runtime, window, spec);
  await updateDocument<Monitor>(runtime.store, MONITOR_COLLECTIONS.monitors, name, ({ data }) =>
    data.withdrawals === withdrawals ? { data: { ...data, withdrawals: 0 } } : undefined,
  );
}

async function withdraw(runtime: Runtime, window: Window, current: Spec): Promise<void> {
  const { storeText, keepColumns } = optionsOf(window.spec);
  const kept = keepColumns.filter((column) => optionsOf(current).keepColumns.includes(column));
  const spec = { ...window.spec, monitor: { ...window.spec.monitor, keep_columns: kept } };
  // A window that may still hold all of its text loses the column along with the rest.
  if (storeText && window.heldSince !== undefined)
    await updateWindow(runtime, window.id, ({ data }) =>
      data.heldSince === undefined ? erased({ ...data, spec }) : { ...data, spec },
    );
  else await eraseWindow(runtime, window, spec);
}
