import { onTestFinished } from "vitest";
import { EvalTask, type EvalTaskOptions } from "../../shared/library/index.ts";
import { type FakeRequest, type ModelServerOptions, startModelServer } from "../fakes/model-server.ts";
import { isSetting } from "../support/environment.ts";
import { type CleanUp, workspace } from "../support/workspace.ts";

/** Unsets the developer's own keys and settings. */
export const UNSET = Object.fromEntries(
  Object.keys(process.env)
    .filter(isSetting)
    .map((name) => [name, undefined]),
);

export const rating = (score: unknown, explanation = "Fine.") => JSON.stringify({ explanation, score });
export const choice = (choice: string, explanation = "Better.") => JSON.stringify({ explanation, choice });

/** A judge that gives the top score or picks A, and a model that repeats its prompt. */
export function agreeable({ responseSchema, prompt }: FakeRequest) {
  if (!responseSchema) return `Answer to ${prompt}`;
  const { score } = responseSchema.properties;
  return score ? rating(score.enum?.at(-1) ?? score.maximum ?? 7) : choice("A");
}

/** A home and a model server for one test, and the library pointed at both. */
export async function library(options: ModelServerOptions = {}, cleanUp: CleanUp = onTestFinished) {
  const server = await startModelServer({ reply: agreeable, ...options });
  cleanUp(server.close);
  const space = workspace(server.env, cleanUp);
  const task = ({ env, ...rest }: EvalTaskOptions) =>
    new EvalTask({ home: space.path(".evalweir"), env: { ...UNSET, ...server.env, ...env }, ...rest });
  const evaluate = (given: EvalTaskOptions) => task(given).evaluate();
  return { space, server, calls: server.calls, task, evaluate };
}

export const column = (result: { metricsTable: any[] }, name: string) =>
  result.metricsTable.map((row) => row[name]);

/** The code of each row's failure; undefined for a row that did not fail. */
export const codes = (result: { metricsTable: any[] }, metric: string) =>
  column(result, `${metric}/reason`).map((reason) => reason?.split(":")[0]);

/** Rows for a judge. */
export const answers = (...responses: string[]) =>
  responses.map((response) => ({ prompt: "Why?", response }));
