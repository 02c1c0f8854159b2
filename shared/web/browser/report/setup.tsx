/** The report's last section: the metrics' signatures, the spec and the run's record. */
import type { VNode } from "preact";
import type { ReportPage } from "../../page.ts";
import { Section } from "../components/layout.tsx";
import { textOf } from "../format.ts";

export function Setup({ summary: { run, statistics } }: Pick<ReportPage, "summary">): VNode {
  const { spec, ...record } = run;
  const signatures = Object.entries(statistics).map(([name, { signature }]) => ({ name, signature }));
  return (
    <Section title="Setup">
      <div class="card flush">
        {signatures.length > 0 && (
          <details>
            <summary>Metric signatures</summary>
            <Signatures signatures={signatures} />
          </details>
        )}
        <details>
          <summary>Spec</summary>
          <pre>{textOf(spec, 2)}</pre>
        </details>
        <details>
          <summary>Run, usage and model versions</summary>
          <pre>{textOf(record, 2)}</pre>
        </details>
      </div>
    </Section>
  );
}

function Signatures({ signatures }: { signatures: { name: string; signature: string }[] }): VNode {
  return (
    <dl class="signatures">
      {signatures.map(({ name, signature }) => (
        <>
          <dt>{name}</dt>
          <dd>
            <code>{signature}</code>
          </dd>
        </>
      ))}
    </dl>
  );
}
