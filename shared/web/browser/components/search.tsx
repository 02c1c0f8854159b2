/** The search box and the drop-down that filter a table. */
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { foldText } from "../../../util/normalize.ts";

/** A search box, and the items that hold every word typed into it. */
export function useSearch<Item>(
  items: Item[],
  textOf: (item: Item) => string,
  label: string,
): [found: Item[], box: VNode] {
  const [query, setQuery] = useState("");
  const searching = query.trim() !== "";
  const texts = useMemo(
    () => (searching ? items.map((item) => foldText(textOf(item), true)) : []),
    [items, searching],
  );
  const found = useMemo(() => {
    const wanted = foldText(query, true).split(/\s+/);
    return searching ? items.filter((_, i) => wanted.every((word) => texts[i]!.includes(word))) : items;
  }, [texts, query]);
  return [found, <SearchBox label={label} value={query} onInput={setQuery} />];
}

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
