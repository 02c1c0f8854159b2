import type { VNode } from "preact";

export function Signatures({ signatures }: { signatures: { name: string; signature: string }[] }): VNode {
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
