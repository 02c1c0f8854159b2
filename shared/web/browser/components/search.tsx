/** The search box and the drop-down that filter a table. */
import type { VNode } from "preact";

export function SearchBox(props: { label: string; value: string; onInput: (text: string) => void }): VNode {
  return (
    <input
      class="control"
      type="search"
      placeholder={props.label}
      aria-label={props.label}
      value={props.value}
      onInput={({ currentTarget }) => props.onInput(currentTarget.value)}
    />
  );
}

interface SelectProps {
  label: string;
  options: string[];
  chosen: number;
  onChoose: (place: number) => void;
}

export function Select({ label, options, chosen, onChoose }: SelectProps): VNode {
  return (
    <select
      class="control"
      aria-label={label}
      value={chosen}
      onChange={({ currentTarget }) => onChoose(currentTarget.selectedIndex)}
    >
      {options.map((option, place) => (
        <option value={place}>{option}</option>
      ))}
    </select>
  );
}
