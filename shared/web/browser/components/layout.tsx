/** The frame of every page, and the sections, cards, tiles and notices within it. */
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { isServed } from "../links.ts";

const PLACES = [
  ["./", "Runs"],
  ["experiments", "Experiments"],
  ["monitors", "Monitors"],
] as const;

interface LayoutProps {
  title: string;
  place?: (typeof PLACES)[number][1];
  badges?: ComponentChildren;
  /** The line below the title. */
  facts?: ComponentChildren[];
  children: ComponentChildren;
}

export function Layout({ title, place, badges, facts = [], children }: LayoutProps): VNode {
  useEffect(() => void (document.title = `${title} · evalweir`), [title]);
  return (
    <>
      <header class="masthead">
        <span class="brand">
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path d="M1 2h5v4h4v4h5v4H1z" />
          </svg>
          evalweir
        </span>
        {isServed && (
          <nav>
            {PLACES.map(([href, name]) => (
              <a href={href} aria-current={name === place ? "page" : undefined}>
                {name}
              </a>
            ))}
          </nav>
        )}
      </header>
      <main>
        <div class="title">
          <h1>{title}</h1>
          {badges}
        </div>
        <ul class="facts">{facts.map((fact) => fact && <li>{fact}</li>)}</ul>
        {children}
      </main>
    </>
  );
}

interface SectionProps {
  /** For links to the section. */
  id?: string;
  title: string;
  note?: ComponentChildren;
  tools?: ComponentChildren;
  children?: ComponentChildren;
}

export function Section({ id, title, note, tools, children }: SectionProps): VNode {
  return (
    <section id={id} tabIndex={id ? -1 : undefined} aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          {note && <p class="note">{note}</p>}
        </div>
        {tools && <div class="tools">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

/** Lays cards out in rows of about equal length, with no more than `most` in each. */
export function Cards({ most, children }: { most: number; children: VNode[] }): VNode {
  const columns = Math.ceil(children.length / Math.ceil(children.length / most));
  return (
    <div class="cards" style={{ "--columns": columns, "--narrowest": `${1150 / most}px` }}>
      {children}
    </div>
  );
}

export function Tile(props: {
  label: string;
  value: ComponentChildren;
  note?: string | false;
  tone?: string;
}): VNode {
  return (
    <div class="tile">
      <dt>{props.label}</dt>
      <dd class={props.tone}>{props.value}</dd>
      {props.note && <dd class="note">{props.note}</dd>}
    </div>
  );
}

export function Notice(props: {
  tone: "good" | "bad" | "warn";
  title: string;
  children: ComponentChildren;
}): VNode {
  return (
    <div class={`notice ${props.tone}`} role="status">
      <strong>{props.title}</strong>
      <p>{props.children}</p>
    </div>
  );
}
