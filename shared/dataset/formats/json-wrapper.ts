/** Finds the list of rows in a JSON file that wraps it in an object, such as `{"data": [{…}, …]}`. */

const LIST_KEY = /^"(data|dataset|rows|records|items|examples|instances|samples|results|metrics_table)"$/i;
/** An object with one of these keys is a row, whatever lists it holds. */
const ROW_KEY = /^"(prompt|response|prediction|reference|messages|contents|request)"$/i;
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*"?)(\s*:\s*(\[\s*\{)?)?|[[\]{}]/g;

/** The offset of the list in the file's first bytes, or undefined if the file is not of this form. */
export function wrappedListAt(head: string): number | undefined {
  if (!/^\s*\{/.test(head)) return undefined;
  let listAt: number | undefined;
  let depth = 0;
  for (const { 0: token, 1: text, 2: colon, 3: opening, index } of head.matchAll(TOKEN)) {
    const end = index + token.length;
    if (text === undefined) {
      depth += token === "{" || token === "[" ? 1 : -1;
      // Objects one after another are rows.
      if (depth === 0) return /\S/.test(head.slice(end)) ? undefined : listAt;
    } else if (depth === 1 && colon) {
      if (ROW_KEY.test(text)) return undefined;
      if (opening && LIST_KEY.test(text)) listAt ??= end - opening.length;
    }
    if (opening) depth += 2;
  }
  return listAt;
}
