/** The providers for the user's own servers, which take a row as JSON: applications, and the endpoints of metrics. */
import { z } from "zod";
import { Refusal, RowFailure } from "../../util/errors.ts";
import {
  type Cells,
  holdsBigint,
  isObject,
  parseExact,
  parseOrUndefined,
  stringifyExact,
} from "../../util/json.ts";
import { readReply } from "../chat-messages.ts";
import {
  type Answer,
  type Completion,
  type Model,
  type Provider,
  readAddress,
  readKey,
  reportedTokens,
  tokenCount,
} from "./provider.ts";
import { networkAdvice, openTransport } from "./transport.ts";

export const SERVER_NAME = /^[\w-]{1,64}$/;

/** A decimal type often becomes text in JSON. The bound keeps the ledgers' sums exact. */
const reportedCost = z
  .union([z.number(), z.string().trim().min(1).transform(Number)])
  .pipe(z.number().min(0).max(1e6))
  .nullish();

const applicationReply = z.looseObject({
  response: z.unknown().refine((response) => response != null, "it is missing or null"),
  trajectory: z.array(z.unknown()).nullish(),
  tool_calls: z.array(z.unknown()).nullish(),
  input_tokens: tokenCount,
  output_tokens: tokenCount,
  cost_usd: reportedCost,
});

/** `http:NAME`. A reply that fails its row is charged too. */
export const application = providerOf(
  (reply) => ({ ...answerOf(reply), usd: reportedCost.safeParse(reply.cost_usd).data ?? undefined }),
  { mayReportCost: true },
);

/** A response that is not text becomes its JSON. */
function answerOf(reply: Cells): Answer<Completion> {
  const { data, error } = applicationReply.safeParse(reply);
  if (error) {
    const { path, message } = error.issues[0]!;
    const keys = Object.keys(reply).join(", ") || "none";
    return {
      value: new RowFailure("bad_reply", `the reply's ${path.join(".")}: ${message} (its keys: ${keys})`),
    };
  }
  const { response, trajectory, tool_calls, ...columns } = data;
  const tokens = reportedTokens(data.input_tokens, data.output_tokens);
  const called = readReply({ tool_calls: tool_calls ?? [] });
  if (called instanceof RowFailure) return { value: called, tokens };
  const text = typeof response === "string" ? response : stringifyExact(response);
  const toolCalls = called.toolCalls.map((call) => ({ ...call, arguments: keepingDigits(call.arguments) }));
  const steps = keepingDigits(trajectory ?? undefined) as Completion["trajectory"];
  return { value: { text, toolCalls, trajectory: steps, columns: cellsOf(columns) }, tokens };
}

/** `endpoint:NAME`, which only the `http` metric calls. The metric reads the reply's keys. */
export const endpoint = providerOf((reply) => ({
  value: { text: "", toolCalls: [], columns: cellsOf(reply) },
}));

function cellsOf(reply: Cells): Cells {
  return Object.fromEntries(Object.entries(reply).map(([key, value]) => [key, keepingDigits(value)]));
}

/** A value that holds an integer beyond 2^53 becomes its JSON, which the cache can store and metrics read exactly. */
function keepingDigits(value: unknown): unknown {
  return holdsBigint(value) ? stringifyExact(value) : value;
}

function providerOf(read: (reply: Cells) => Answer<Completion>, traits?: Partial<Model>): Provider {
  return (sources, { name, id, server }) => {
    if (server !== undefined || !SERVER_NAME.test(id))
      throw new Refusal("unknown_model", `"${name}" is not a model. Write http:NAME, with no address in it.`);
    const suffix = id.toUpperCase().replaceAll("-", "_");
    const [addressVariable, keyVariable] = [`EVALWEIR_HTTP_URL_${suffix}`, `EVALWEIR_HTTP_KEY_${suffix}`];
    const address = readAddress(sources, addressVariable);
    if (!address) throw new Refusal("bad_settings", `${name} needs an address. Set ${addressVariable}.`);
    const key = readKey(sources, keyVariable);
    const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
    const needsRow = new Refusal(
      "unknown_model",
      `${name} answers rows. It cannot be a judge or embed texts.`,
    );
    const advice = {
      credentials: `Check ${keyVariable}.`,
      address: networkAdvice(sources, address, addressVariable),
    };
    return {
      name,
      isOwn: true,
      ...traits,
      server: { address, key, advice },
      async connect(state) {
        const send = await openTransport(sources, address, state);
        return {
          async generate({ row, system, generation, tools }, signal) {
            if (!row) throw needsRow;
            const settings = Object.entries({ system_instruction: system, generation, tools });
            const body = stringifyExact({
              ...row,
              ...Object.fromEntries(settings.filter(([, value]) => value !== undefined)),
            });
            // The address as it was set, since a slash at its end can matter.
            const response = await send(sources.env[addressVariable]!, {
              method: "POST",
              headers,
              body,
              signal,
            });
            const reply = parseOrUndefined(await response.text(), parseExact);
            return isObject(reply)
              ? read(reply)
              : { value: new RowFailure("bad_reply", "the reply is not a JSON object") };
          },
          embed: () => Promise.reject(needsRow),
        };
      },
    };
  };
}
