/** The links between pages. All pages lie directly below the root, so relative links work under any prefix. */

/** False in a report that is opened as a file, which has no other page to link to. */
export const isServed = "served" in document.documentElement.dataset;

export const runLink = (id: string): string => `run?${new URLSearchParams({ id })}`;
export const experimentLink = (name: string): string => `experiment?${new URLSearchParams({ name })}`;
export const monitorLink = (name: string): string => `monitor?${new URLSearchParams({ name })}`;
export const comparisonLink = (ids: string[]): string =>
  `compare?${new URLSearchParams(ids.map((id) => ["run", id]))}`;
