/** The controls that choose which of a monitor's windows its page covers. */
import type { VNode } from "preact";
import { navigate, useAddress } from "../components/address.tsx";
import { Select } from "../components/search.tsx";

/** What a change of period drops from the address. */
export const NO_SELECTION = { window: undefined, event: undefined, page: undefined, row: undefined };

/** As long as a window is listed. */
export const ALL_TIME = "400d";

const PERIODS = new Map([
  ["", "Latest windows"],
  ["1d", "Last day"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
  [ALL_TIME, "All time"],
]);

export function PeriodTools(): VNode {
  const address = useAddress();
  const keys = [...PERIODS.keys()];
  const chosen = address.has("until") ? -1 : keys.indexOf(address.get("since") ?? "");
  const field = (key: "since" | "until", label: string): VNode => (
    <label class="note">
      {label}{" "}
      <input
        class="control"
        type="datetime-local"
        key={chosen < 0 ? "" : chosen}
        defaultValue={localTime(address.get(key))}
        onBlur={({ currentTarget }) => choose(key, currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && choose(key, event.currentTarget.value)}
      />
    </label>
  );
  const choose = (key: string, value: string): void => {
    if (value !== localTime(address.get(key)))
      navigate({ [key]: value && new Date(value).toISOString(), ...NO_SELECTION });
  };
  return (
    <div class="tools" role="group" aria-label="Range of time">
      <Select
        label="Period"
        options={[...PERIODS.values(), ...(chosen < 0 ? ["Chosen range"] : [])]}
        chosen={chosen < 0 ? keys.length : chosen}
        onChoose={(place) => navigate({ since: keys[place], until: undefined, ...NO_SELECTION })}
      />
      {field("since", "From")}
      {field("until", "To")}
    </div>
  );
}

/** A time as the input takes it. Empty for a duration such as `7d`. */
function localTime(time: string | null): string {
  if (!time?.includes("-")) return "";
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
