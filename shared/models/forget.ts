/** Deletes what an account's model calls left in the store. */
import { deleteDocuments, type Store } from "../ports/store.ts";
import { closedId } from "./budget/usage.ts";
import { ledgerIdOf, MODEL_COLLECTIONS } from "./store.ts";

const PAGE = 100;

/** The day's ledger stays, since the money is spent. A reply that the account only reused stays with its owner. */
export async function forgetAccount(
  store: Store,
  account: string,
  { ownsBudget }: { ownsBudget: boolean },
): Promise<void> {
  const { cache, usage, budgets } = MODEL_COLLECTIONS;
  for (const collection of [cache, usage]) {
    for (let isMore = true; isMore;) {
      const page = await store.query(collection, { where: { account }, limit: PAGE });
      await deleteDocuments(
        store,
        collection,
        page.map(({ id }) => id),
      );
      isMore = page.length === PAGE;
    }
  }
  await deleteDocuments(store, usage, [closedId(account)]);
  if (ownsBudget)
    await deleteDocuments(store, budgets, [ledgerIdOf("usd", account), ledgerIdOf("calls", account)]);
}
