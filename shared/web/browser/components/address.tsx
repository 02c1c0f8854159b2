/** Keeps what a page shows in the query of its address, so that reload, Back and sharing all give the same view. */
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";

/** New values for some keys of the query. An empty or undefined value removes its key. */
export type AddressChanges = Record<string, string | readonly string[] | undefined>;

/** The address's query. The component is drawn again whenever it changes. */
export function useAddress(): URLSearchParams {
  const [search, setSearch] = useState(location.search);
  useLayoutEffect(() => {
    const update = (): void => setSearch(location.search);
    addEventListener("popstate", update);
    return () => removeEventListener("popstate", update);
  }, []);
  return useMemo(() => new URLSearchParams(search), [search]);
}

/** The present address with these changes, as a relative link. */
export function addressWith(changes: AddressChanges): string {
  return `?${queryWith(location.search, changes)}`;
}

export function queryWith(query: string | URLSearchParams, changes: AddressChanges): URLSearchParams {
  const changed = new URLSearchParams(query);
  for (const [key, values] of Object.entries(changes)) {
    changed.delete(key);
    for (const value of [values ?? []].flat()) if (value !== "") changed.append(key, value);
  }
  return changed;
}

/** Changes the view without a reload. With `replace`, as for each typed letter, Back skips the view before. */
export function navigate(changes: AddressChanges, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", addressWith(changes));
  dispatchEvent(new PopStateEvent("popstate"));
}

interface ViewLinkProps {
  to: AddressChanges;
  /** The id of the element to scroll to and focus. */
  reveal?: string;
  /** Its name, where the content gives none. */
  label?: string;
  class?: string;
  children?: ComponentChildren;
}

/** A link to another view of this page. It can be copied or opened in a new tab like any other. */
export function ViewLink({ to, reveal, label, class: style, children }: ViewLinkProps): VNode {
  useAddress();
  return (
    <a {...viewLinkProps(to, reveal)} class={style} aria-label={label} title={label}>
      {children}
    </a>
  );
}

/** What makes an `a` element such a link. */
export function viewLinkProps(
  to: AddressChanges,
  reveal?: string,
): { href: string; onClick(event: MouseEvent): void } {
  return {
    href: addressWith(to) + (reveal ? `#${reveal}` : ""),
    onClick(event) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      navigate(to);
      if (reveal) revealElement(reveal);
    },
  };
}

/** Scrolls to an element, and lets the keyboard go on from there. */
export function revealElement(id: string): void {
  const element = document.getElementById(id);
  element?.focus({ preventScroll: true });
  element?.scrollIntoView();
}
