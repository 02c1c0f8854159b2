/** A metric's labels in the browser. A label shows at once, and is sent as soon as the one before has been stored. */
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../util/errors.ts";
import type { LabelsAnswer } from "../../labels.ts";
import { request } from "../components/request.ts";

export interface LabelState {
  /** What the server last answered. */
  stored?: LabelsAnswer;
  /** By position, with those that are not stored yet. */
  labels: Map<number, number>;
  unsaved: number;
  problem?: string;
  /** Null removes the label. */
  give: (position: number, label: number | null) => void;
  retry: () => void;
}

/** For one metric: a component that uses it is keyed by the metric. */
export function useLabels(path: string, metric: string): LabelState {
  const [state, setState] = useState<Pick<LabelState, "stored" | "problem">>({});
  const { current: outbox } = useRef({ changes: new Map<number, number | null>(), isBusy: false });

  async function exchange(): Promise<void> {
    if (outbox.isBusy) return;
    outbox.isBusy = true;
    try {
      do {
        const labels = [...outbox.changes].map(([position, label]) => ({ position, label }));
        const text = await (labels.length === 0
          ? request(`${path}?${new URLSearchParams({ metric })}`, {})
          : request(path, {
              method: "POST",
              headers: { "content-type": "application/json" },
              body: JSON.stringify({ metric, labels }),
            }));
        const stored = JSON.parse(text) as LabelsAnswer;
        for (const { position, label } of labels)
          if (outbox.changes.get(position) === label) outbox.changes.delete(position);
        setState({ stored });
      } while (outbox.changes.size > 0);
    } catch (error) {
      setState(({ stored }) => ({ stored, problem: messageOf(error) }));
    } finally {
      outbox.isBusy = false;
    }
  }

  useEffect(() => {
    void exchange();
    const warn = (event: Event): void => {
      if (outbox.changes.size > 0) event.preventDefault();
    };
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, []);

  const labels = new Map(state.stored?.labels.map(({ position, label }) => [position, label]));
  for (const [position, label] of outbox.changes) {
    if (label === null) labels.delete(position);
    else labels.set(position, label);
  }
  return {
    ...state,
    labels,
    unsaved: outbox.changes.size,
    retry: () => void exchange(),
    give(position, label) {
      outbox.changes.set(position, label);
      setState((last) => ({ ...last }));
      void exchange();
    },
  };
}
