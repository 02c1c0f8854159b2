/** The store collections that monitors use, with the TTL policies and indexes that they need. */

/** The store collections that monitors use. */
export const MONITOR_COLLECTIONS = {
  /** One for each monitor: its counts, detectors and alerts. */
  monitors: "monitors",
  /** One for each counted event, so that a repeat is not counted. */
  markers: "monitor-markers",
  /** Scored, and not yet folded into their monitor. Queried by the field `monitor`, in id order. */
  batches: "monitor-batches",
  /** Queried by the field `unwritten` in id order, and as `MONITOR_INDEXES` says. */
  windows: "monitor-windows",
  /** Manifests: lists of the parts that a window's result still lacks. Queried by the field `window`, in id order. */
  manifests: "monitor-pages",
  /** One for each batch of spans that wait for their trace. Queried by the field `monitor`, in id order. */
  pieces: "monitor-pieces",
  /** One for each monitor that has had traces: counts of what made no event. */
  traceCounts: "monitor-trace-counts",
} as const;

/** Those whose documents expire, and which need a TTL policy. */
export const EXPIRING_MONITOR_COLLECTIONS = [MONITOR_COLLECTIONS.markers, MONITOR_COLLECTIONS.windows];

/** The queries that both filter and order. */
export const MONITOR_INDEXES = [
  { collection: MONITOR_COLLECTIONS.windows, where: "monitor", orderBy: "start", descending: true },
  { collection: MONITOR_COLLECTIONS.windows, where: "monitor", orderBy: "held_since", descending: false },
] as const;
