/** The size limits on rows and dataset files. */

export const MEGABYTE = 1024 * 1024;

/** Includes the line end. It is also the size limit of a batch, which must fit in one Pub/Sub message. */
export const MAX_ROW_BYTES = 8 * MEGABYTE;

/** Code that walks a value recursively is safe to this depth. */
export const MAX_NESTING = 100;

/** How many characters of an unreadable line the table keeps. */
export const EXCERPT_LENGTH = 200;

/** A compressed file may expand to this many times its size, plus the allowance. Real text expands 3 to 30 times. */
export const MAX_UNPACK_RATIO = 300;
export const UNPACK_ALLOWANCE = 256 * MEGABYTE;

/** Measured uncompressed. Parquet is fetched, and nested columns are decoded, a whole row group at a time. */
export const MAX_ROW_GROUP_BYTES = 1024 * MEGABYTE;

/** The same limit as a spreadsheet's. */
export const MAX_CSV_COLUMNS = 16_384;
