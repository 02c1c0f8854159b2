/** The links between pages. They are relative, so that they work under any path prefix. */

/** Every page lies directly below the site's root, so these hold under any path prefix. */
export const isServed = "served" in document.documentElement.dataset;

export const runLink = (id: string): string => `run?${new URLSearchParams({ id })}`;
export const experimentLink = (name: string): string => `experiment?${new URLSearchParams({ name })}`;
export const monitorLink = (name: string): string => `monitor?${new URLSearchParams({ name })}`;
export const comparisonLink = (ids: string[]): string =>
  `compare?${new URLSearchParams(ids.map((id) => ["run", id]))}`;
