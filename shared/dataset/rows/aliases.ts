/** Other tools' names for evalweir's columns, which are read with no mapping. */
import { type Cells, isObject } from "../../util/json.ts";
import { unpackCell } from "./cell.ts";
import { headerOf, member } from "./path.ts";

interface Alias {
  name: string;
  /** For a name that other datasets use in another sense: whether this row means it so. */
  applies?(value: unknown, headers: string[]): boolean;
}

const DEEPEVAL = /^((actual|expected)_?output|retrieval_?context)$/;
const EARLY_RAGAS = /^(contexts|ground_truths?)$/;
const OTHER_RESPONSE =
  /(^|_)(output|response|completion|generat|predict)[a-z]*($|_(?!tokens|time|id))|_answer$/;

const beside = (marker: RegExp, headers: string[]): boolean => headers.some((name) => marker.test(name));

/** Ragas has one name for a prompt and for a whole conversation. */
function isConversation(value: unknown): boolean {
  const list = unpackCell(value, JSON.parse);
  return Array.isArray(list) && list.length > 0 && list.every((item) => isObject(item) && "content" in item);
}

/** DeepEval writes datasets in snake case, and test runs in camel case. */
function deepEval(name: string): Alias[] {
  return [{ name }, { name: name.replace(/_(.)/, (_, letter: string) => letter.toUpperCase()) }];
}

const RETRIEVAL_CONTEXT = deepEval("retrieval_context");

const ALIASES = new Map<string, Alias[]>([
  ["id", [{ name: "custom_id" }]],
  [
    "prompt",
    [
      { name: "user_input", applies: (value) => !isConversation(value) },
      { name: "input", applies: (_, headers) => beside(DEEPEVAL, headers) },
      { name: "query", applies: (_, headers) => headers.includes("expected_tool_use") },
      { name: "question", applies: (_, headers) => beside(EARLY_RAGAS, headers) },
    ],
  ],
  [
    "messages",
    [
      { name: "user_input", applies: isConversation },
      { name: "traj", applies: isConversation },
    ],
  ],
  ["steps", [{ name: "intermediate_events" }]],
  [
    "response",
    [
      { name: "prediction" },
      ...deepEval("actual_output"),
      // In most datasets `answer` is the expected one.
      {
        name: "answer",
        applies: (_, headers) => beside(EARLY_RAGAS, headers) && !beside(OTHER_RESPONSE, headers),
      },
    ],
  ],
  ["reference", [...deepEval("expected_output"), { name: "ground_truth" }, { name: "ground_truths" }]],
  ["context", [...RETRIEVAL_CONTEXT, { name: "retrieved_contexts" }, { name: "contexts" }]],
  ["retrieved_ids", [{ name: "retrieved_context_ids" }]],
  ["relevance", [{ name: "reference_context_ids" }]],
  ["predicted_trajectory", deepEval("tools_called")],
  [
    "reference_trajectory",
    [...deepEval("expected_tools"), { name: "reference_tool_calls" }, { name: "expected_tool_use" }],
  ],
]);

/** The names that may stand for the column. */
export function aliasesOf(column: string): string[] {
  return ALIASES.get(column)?.map(({ name }) => name) ?? [];
}

/** True if an alias wins over the column's own name. DeepEval's `context` is the ideal one, not what was retrieved. */
export function isOverruled(cells: Cells, column: string): boolean {
  return column === "context" && RETRIEVAL_CONTEXT.some(({ name }) => cells[name]);
}

/**
 * The alias under which the row has the column, if any. An empty text counts only as a response, since these tools
 * write every column to CSV. `isTaken` tells the names that the spec gives another meaning.
 */
export function aliasIn(
  cells: Cells,
  column: string,
  isTaken: (name: string) => boolean,
): string | undefined {
  return ALIASES.get(column)?.find((alias) => {
    const value = member(cells, alias.name);
    if (value === undefined || (value === "" && column !== "response") || isTaken(alias.name)) return false;
    return alias.applies?.(value, Object.keys(cells).map(headerOf)) ?? true;
  })?.name;
}
