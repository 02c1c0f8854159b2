/** A dialog that shows one item of a list. The arrow keys lead to its neighbours. */
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { count } from "../format.ts";

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

interface DialogProps {
  title: string;
  place: number;
  total: number;
  /** Called with the index of the item to show, or with undefined to close. */
  onMove: (place: number | undefined) => void;
  /** Gets the keys that the dialog does not use itself. */
  onKey?: (key: string) => void;
  /** Stays in view below the item. */
  footer?: ComponentChildren;
  children: ComponentChildren;
}

export function Dialog({ title, place, total, onMove, onKey, footer, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  const step = (by: number): void => onMove(Math.max(0, Math.min(total - 1, place + by)));
  const close = (): void => dialog.current!.close();
  const press = ({ key, altKey, ctrlKey, metaKey, repeat }: KeyboardEvent): void => {
    // Alt and an arrow is the browser's Back.
    if (altKey || ctrlKey || metaKey) return;
    if (key in STEPS) step(STEPS[key]!);
    else if (!repeat) onKey?.(key);
  };
  useLayoutEffect(() => dialog.current!.querySelector(".body")!.scrollTo(0, 0), [place]);
  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onClose={() => onMove(undefined)}
      onKeyDown={press}
      onMouseDown={({ target }) => target === dialog.current && close()}
    >
      <header>
        <h2>{title}</h2>
        <span class="note">
          {count(place + 1)} of {count(total)}
        </span>
        <button class="control" aria-label="Previous" aria-disabled={place === 0} onClick={() => step(-1)}>
          ←
        </button>
        <button class="control" aria-label="Next" aria-disabled={place === total - 1} onClick={() => step(1)}>
          →
        </button>
        <button class="control" onClick={close}>
          Close
        </button>
      </header>
      <div class="body" tabIndex={0} autofocus>
        {children}
      </div>
      {footer && <footer>{footer}</footer>}
    </dialog>
  );
}

export function Field({ label, children }: { label: ComponentChildren; children: ComponentChildren }): VNode {
  return (
    <div class="field">
      <h3>{label}</h3>
      <div class="prose" dir="auto">
        {children}
      </div>
    </div>
  );
}
