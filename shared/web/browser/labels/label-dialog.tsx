/** Shows the sample one row at a time, without any score or explanation, and takes a label with one key. */
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { variablesOf } from "../../../dataset/rows/template.ts";
import { isObject } from "../../../util/json.ts";
import type { LabelsAnswer } from "../../labels.ts";
import type { ReportPage } from "../../page.ts";
import { navigate } from "../components/address.tsx";
import { Dialog, Field } from "../components/dialog.tsx";
import { Notice } from "../components/layout.tsx";
import { count, decimal, percent, textOf, words } from "../format.ts";
import { RowInputs } from "../rows/row-detail.tsx";
import { addressNumberOf } from "../rows/rows-table.tsx";
import { useRowsAt } from "./labelled-rows.ts";
import type { LabelState } from "./use-labels.ts";

/** The rows that are fetched ahead, so that the next is there when a key is pressed. */
const AHEAD = 3;
/** Figures that moved with each label would tell what the judge said of that row, which can still be relabelled. */
const FIGURES_EVERY = 10;
const WORDS: Record<string, string> = {
  BASELINE: "baseline is better",
  TIE: "tie",
  CANDIDATE: "response is better",
};
const KEYS: Record<string, string> = { fail: "f", pass: "p" };
const SIDES = [
  { key: "a", name: "A is better" },
  { key: "t", name: "tie" },
  { key: "b", name: "B is better" },
];
/** For steps that are not one digit, such as 10 or -1. */
const SPARE_KEYS = "qwertyuiopa";

interface Props extends Pick<ReportPage, "summary"> {
  metric: string;
  state: LabelState;
  /** In the sample. */
  place: number;
}

export function LabelDialog({ summary, metric, state, place }: Props): VNode {
  const { sample, choices, guidance, calibration } = state.stored!;
  const position = sample[place]!;
  const { value: rows, problem } = useRowsAt(
    summary.run,
    sample.slice(Math.max(0, place - 1), place + AHEAD),
  );
  const row = rows?.get(position);
  const isPairwise = choices.some(({ name }) => name === "BASELINE");
  // The sample's order is random, and so is this. A person who leans to one side, or to the new model, adds no bias.
  const isSwapped = (position + place) % 2 === 1;
  const inShownOrder = <Side,>(sides: Side[]): Side[] => (isSwapped ? sides.toReversed() : sides);
  const keyed = isPairwise
    ? inShownOrder(choices).map(({ label }, side) => ({ label, ...SIDES[side]! }))
    : withKeys(choices);
  const pair = isPairwise ? inShownOrder(["baseline_model_response", "response"]) : undefined;
  const move = (to: number | undefined): void => navigate({ label: addressNumberOf(to) }, { replace: true });
  const give = (label: number): void => {
    // A row that is not on the screen yet cannot have been read.
    if (!row) return;
    state.give(position, label);
    move(place + 1 < sample.length ? place + 1 : undefined);
  };
  const press = (key: string): void => {
    const choice = keyed.find((one) => one.key === key.toLowerCase());
    if (choice) give(choice.label);
    else if (key === "Backspace" || key === "Delete") state.give(position, null);
  };
  const shown = useRef(calibration);
  if ((calibration?.rows.labelled ?? 0) >= (shown.current?.rows.labelled ?? 0) + FIGURES_EVERY)
    shown.current = calibration;
  const { agreement, means, rows: counted } = shown.current ?? {};
  const progress = [
    `${count(state.labels.size)} labelled`,
    agreement && `agreement ${percent(agreement.accuracy)} on ${count(counted!.labelled)}`,
    means?.corrected && `corrected mean ${decimal(means.corrected.mean)}`,
    "Backspace clears, Esc stops",
  ];
  const asked = summary.run.spec.metrics?.find((entry) => (entry.name ?? entry.metric) === metric);
  const variables =
    typeof asked?.template === "string"
      ? variablesOf(asked.template).map(({ name }) => name)
      : ((asked?.input_variables ?? []) as string[]).map((name) => name.replace(/\?$/, ""));

  return (
    <div class="blind">
      <Dialog
        title={`Label for ${metric}`}
        place={place}
        total={sample.length}
        onMove={move}
        onKey={press}
        footer={
          <>
            <Unsaved state={state} />
            <div class="tools">
              {keyed.map(({ name, label, key }) => (
                <button
                  class="control choice"
                  aria-pressed={state.labels.get(position) === label}
                  onClick={() => give(label)}
                >
                  <kbd>{key}</kbd>
                  {name !== key && ` ${name}`}
                </button>
              ))}
            </div>
            <p class="note">{progress.filter(Boolean).join(" · ")}</p>
          </>
        }
      >
        {Object.keys(guidance).length > 0 && (
          <details open={place === 0}>
            <summary>What the judge was asked</summary>
            {Object.entries(guidance).map(([option, value]) => (
              <Field label={words(option)}>{linesOf(value)}</Field>
            ))}
          </details>
        )}
        {row ? (
          <RowInputs row={row} more={variables} pair={pair} />
        ) : (
          <p class="empty">{problem ?? "Loading…"}</p>
        )}
      </Dialog>
    </div>
  );
}

function withKeys(choices: LabelsAnswer["choices"]): { name: string; label: number; key: string }[] {
  const spare = SPARE_KEYS[Symbol.iterator]();
  return choices.map((choice) => ({
    ...choice,
    key: KEYS[choice.name] ?? (choice.name.length === 1 ? choice.name : spare.next().value!),
  }));
}

function linesOf(option: unknown): string {
  const lines = isObject(option)
    ? Object.entries(option).map(([key, text]) => `${key}: ${textOf(text)}`)
    : [option].flat();
  return lines.map((line) => textOf(line)).join("\n");
}

export function Unsaved({ state: { problem, unsaved, retry } }: { state: LabelState }): VNode | null {
  if (problem === undefined) return null;
  return (
    <Notice
      tone="bad"
      title={unsaved > 0 ? `Not stored yet: ${count(unsaved)}` : "The labels cannot be read"}
    >
      {problem}{" "}
      <button class="control" onClick={retry}>
        Try again
      </button>
    </Notice>
  );
}

export const choiceName = (state: LabelState, label: number): string => {
  const { name = String(label) } = state.stored?.choices.find((choice) => choice.label === label) ?? {};
  return WORDS[name] ?? name;
};
