/** Shows what was retrieved as a ranked list. */
import type { VNode } from "preact";
import { Badge } from "../components/badge.tsx";
import { Field } from "../components/dialog.tsx";

/** `relevant` has a verdict for each passage, if anything has judged them. */
export function Passages(props: { label: string; passages: string[]; relevant?: boolean[] }): VNode {
  const { label, passages, relevant } = props;
  return (
    <Field label={label}>
      {passages.length === 0 && <span class="note">Nothing was retrieved</span>}
      <ol class="numbered">
        {passages.map((passage, i) => (
          <li dir="auto">
            {relevant?.[i] !== undefined && <Badge state={relevant[i] ? "relevant" : "not relevant"} />}
            {passage}
          </li>
        ))}
      </ol>
    </Field>
  );
}
