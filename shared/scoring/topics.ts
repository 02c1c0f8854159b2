/** The topics that connect the stages. `service/routes.ts` says which handler takes each. */

export const TOPICS = {
  uploads: "evalweir-uploads",
  requests: "evalweir-requests",
  events: "evalweir-events",
  waitingEvents: "evalweir-waiting-events",
  evaluations: "evalweir-evaluations",
  wakes: "evalweir-wakes",
  monitorWakes: "evalweir-monitor-wakes",
  batches: "evalweir-batches",
  neuralBatches: "evalweir-neural-batches",
  aggregations: "evalweir-aggregations",
  deadLetters: "evalweir-dead-letters",
  sweeps: "evalweir-sweeps",
  notifications: "evalweir-notifications",
} as const;
