export const MEGABYTE = 1024 * 1024;

/** With its line end. Also the most that a batch holds, which keeps it inside one Pub/Sub message. */
export const MAX_ROW_BYTES = 8 * MEGABYTE;

/** Code that walks a value recursively is safe to this depth. */
export const MAX_NESTING = 100;

/** How many characters of an unreadable line the table keeps. */
export const EXCERPT_LENGTH = 200;

/** A packed file may grow to this many times its size, plus the allowance. Real text packs 3 to 30 times. */
export const MAX_UNPACK_RATIO = 300;
export const UNPACK_ALLOWANCE = 256 * MEGABYTE;

/** Unpacked. A Parquet row group is the least that can be fetched and, if it is nested, decoded. */
export const MAX_ROW_GROUP_BYTES = 1024 * MEGABYTE;

/** As many as a spreadsheet has. */
export const MAX_CSV_COLUMNS = 16_384;
