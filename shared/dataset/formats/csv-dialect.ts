/** Detects a CSV file's delimiter, line ending and header position from its first rows. */
import Papa from "papaparse";

export interface Dialect {
  delimiter: string;
  newline: "\n" | "\r";
  /** How many records that are not blank stand above the header: `sep=`, a title, comments. */
  preamble: number;
  /** True if the rows end in a delimiter and the header does not. */
  trailingDelimiter: boolean;
  /** True if the header has a space after each delimiter, and the rows only after some. */
  spaced: boolean;
}

/** In order of preference. People who type a table put a space after the delimiter. */
const DELIMITERS = [", ", ",", "; ", ";", "\t", "|"];
const KNOWN_HEADER = /^\s*(id|prompt|response|prediction|reference|source|context|messages|request)\s*$/i;
export const SAMPLE_RECORDS = 50;

export function isBlank(cell: string): boolean {
  return /^[ \t\r]*$/.test(cell);
}

/** The dialect under which the first rows agree best with their header. */
export function dialectOf(head: string): Dialect {
  const newline = /\r*\n|\r/.exec(head.replace(/"[^"]*"/g, ""))?.[0] === "\r" ? "\r" : "\n";
  const declared = /^"?sep=([^\r\n])"?[,;\t]*[\r\n]/i.exec(head)?.[1];
  const candidates = (declared ? [declared] : DELIMITERS).map((delimiter) => {
    const { data } = Papa.parse<string[]>(head, { delimiter, newline, preview: SAMPLE_RECORDS });
    const records = data.filter((cells) => !cells.every(isBlank));
    const preamble = declared ? 1 + titleRecords(records.slice(1)) : titleRecords(records);
    const [header = [], ...rows] = records.slice(preamble);
    const padded = rows.filter((cells) => cells.length === header.length + 1 && isBlank(cells.at(-1) ?? ""));
    // Under ", " a quote straight after a comma opens no cell, so such a row only seems to fit.
    const hidesQuote = (cell: string): boolean => delimiter.length > 1 && cell.includes(`${delimiter[0]}"`);
    const whole = rows.filter((cells) => cells.length === header.length && !cells.some(hidesQuote));
    const trailingDelimiter = padded.length > 0 && whole.length === 0;
    const agreement = rows.length === 0 ? 1 : (trailingDelimiter ? padded : whole).length / rows.length;
    const spaced = header.length > 1 && header.slice(1).every((name) => name.startsWith(" "));
    // A header with several cells counts most, then one with a known column name, then rows of the right length.
    const fit = (header.length > 1 ? 4 : 0) + (header.some(isKnownHeader) ? 2 : 0) + agreement;
    return { dialect: { delimiter, newline, preamble, trailingDelimiter, spaced } satisfies Dialect, fit };
  });
  return candidates.reduce((best, candidate) => (candidate.fit > best.fit ? candidate : best)).dialect;
}

function isKnownHeader(header: string): boolean {
  return KNOWN_HEADER.test(header);
}

/** How many title lines precede the header. They count only if a known header follows; otherwise they may be data. */
function titleRecords(records: string[][]): number {
  const first = records.findIndex(
    (cells) =>
      !cells[0]?.startsWith("#") &&
      (cells.some(isKnownHeader) || cells.filter((cell) => !isBlank(cell)).length > 1),
  );
  if (records[first]?.some(isKnownHeader)) return first;
  // Names for groups of columns are merged cells, which leave gaps.
  const isGroups =
    records[first]?.some(isBlank) && new Set(records[first + 1]?.filter(isKnownHeader)).size > 1;
  return isGroups ? first + 1 : 0;
}
