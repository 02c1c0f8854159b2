/** Recognizes files that are mistaken for datasets, so that the refusal can say what they are. */

const YAML = "this is YAML; save its rows as JSON or JSON Lines, or if it is a spec, pass it with --spec";

const BY_CONTENT: [starts: RegExp, problem: string][] = [
  [
    /^version https:\/\/(git-lfs|hawser)\.github\.com\/spec\//,
    "this is a Git LFS pointer, not the data; fetch that with `git lfs pull`",
  ],
  [
    /^[./\w]*\/annex\/objects\/\S+\s*$/,
    "this is a git-annex pointer, not the data; fetch that with `git annex get`",
  ],
  [/^outs:\r?\n- (md5|etag):/, "this is a DVC pointer, not the data; fetch that with `dvc pull`"],
  [/^\s*<(!doctype html|html)\b/i, "this is a web page, not the data; download the raw file"],
  [/^\s*<\?xml\b/, "this is XML; save its rows as JSON Lines or CSV"],
  [/^(ARROW1\0|\xff{4})/, "this is an Arrow file; save it as Parquet or JSON Lines"],
];

/** After any comments: a document's start, an item with a key, or two lines of keys and items. */
const YAML_START =
  /^(?:#.*\r?\n|[ \t]*\r?\n){0,200}(?:---\s|%YAML|- +[\w-]+:\s|[\w-]+:(?: .*)?\r?\n\s*(?:- |[\w-]+:\s))/;

/** What is wrong with the file, if it is of a known kind that holds no rows to read. */
export function otherFileProblem(name: string, head: string): string | undefined {
  const isYaml = /\.ya?ml(\.gz)?$/i.test(name) || (!/\.[ct]sv(\.gz)?$/i.test(name) && YAML_START.test(head));
  return BY_CONTENT.find(([starts]) => starts.test(head))?.[1] ?? (isYaml ? YAML : undefined);
}
