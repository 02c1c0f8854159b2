/** Reads Vertex AI's `AgentData`: the definitions of some agents, and the events of their conversation with a user. */
import { listOf, unknownShape } from "../../messages/readers/reader.ts";
import { type Cells, isObject } from "../../util/json.ts";

/** The agent data as a request: its `messages`, with the agents' instructions as `system`. */
export function agentRequest(data: unknown): Cells | undefined {
  if (!isObject(data) || data.turns == null) return undefined;
  const agents = agentsIn(data).filter(([, { instruction }]) => instruction);
  const system = agents.map(([id, { instruction }]) =>
    agents.length > 1 ? `Instruction of the agent ${id}: ${String(instruction)}` : instruction,
  );
  const messages = listOf(data.turns).flatMap((turn) => {
    if (!isObject(turn) || !Array.isArray(turn.events)) throw unknownShape("an agent's turn", turn);
    return eventContents(turn.events);
  });
  return { messages, system: system.join("\n\n") || undefined };
}

/** An event without content only changes the session's state. Content may lack a role, which the author then gives. */
function eventContents(events: unknown[]): Cells[] {
  return events.flatMap((event) => {
    if (!isObject(event) || (event.author ?? event.content) == null)
      throw unknownShape("an agent's event", event);
    if (event.content == null) return [];
    if (!isObject(event.content)) throw unknownShape("an agent's event", event);
    return { ...event.content, role: event.content.role || (event.author === "user" ? "user" : "model") };
  });
}

export function agentTools(data: unknown): unknown[] {
  return isObject(data) ? agentsIn(data).flatMap(([, { tools }]) => listOf(tools)) : [];
}

function agentsIn({ agents }: Cells): [string, Cells][] {
  return Object.entries(isObject(agents) ? agents : {}).filter((entry): entry is [string, Cells] =>
    isObject(entry[1]),
  );
}
