# What the code needs from Google Cloud. Terraform creates it from this file, and test/infra holds the
# file to the code's own constants and to the calls that each function makes.

# A topic is pushed to the path /TOPIC of the function that it is `handled_by`. With `attempts`, a message
# that fails so often goes to the dead letters. Without, nothing else knows of it, so it is tried until
# it expires. A busy function's 429 counts as an attempt, which is why there are more than the usual five.
topics:
  evalweir-uploads: { handled_by: splitter, max_backoff: 600s }
  evalweir-requests: { handled_by: splitter, max_backoff: 600s }
  evalweir-events: { handled_by: ingest }
  # Live events that wait for a model. Each is held for up to a minute, and then sent to its scorer again.
  # Also wake-ups for traces, each held until its traces have been quiet for long enough.
  evalweir-waiting-events: { handled_by: ingest }
  # The scores of traces, on their way to EVALWEIR_OTLP_ENDPOINT.
  evalweir-evaluations: { handled_by: ingest, retention: 3600s }
  evalweir-batches: { handled_by: scorer, attempts: 10 }
  evalweir-neural-batches: { handled_by: neural-scorer, attempts: 30 }
  evalweir-aggregations: { handled_by: aggregator, attempts: 5 }
  evalweir-dead-letters: { handled_by: sweeper }
  # The next sweep makes up for a lost message of these three.
  evalweir-wakes: { handled_by: splitter, retention: 3600s }
  evalweir-monitor-wakes: { handled_by: splitter, retention: 3600s }
  evalweir-sweeps: { handled_by: sweeper, retention: 600s }
  evalweir-notifications: {}

# The sizes add up to no more than the Cloud Run quota that a new project commonly has: 20 CPUs and 40 GiB.
# `with_neural` changes a size where the deployment has a neural scorer, so that they still do.
# `models` is what a function does with models: `checks` that a run's are there, or `calls` them.
# `buckets.readable` and `.writable` stand for those of the variables readable_buckets and writable_buckets.
functions:
  splitter:
    entry_point: splitter
    size: { memory: 2Gi, cpu: 1, concurrency: 8, instances: 4 }
    with_neural: { instances: 2 }
    models: checks
    buckets: { datasets: read, results: read, work: write, readable: read, models: read }
    publishes:
      - evalweir-wakes
      - evalweir-batches
      - evalweir-neural-batches
      - evalweir-aggregations
      - evalweir-notifications
  scorer:
    entry_point: scorer
    # One instance takes all eight batches of a judged run, which mostly wait.
    size: { memory: 2Gi, cpu: 1, concurrency: 8, instances: 8 }
    with_neural: { instances: 2 }
    models: calls
    buckets: { work: write }
    # Live events that a delivery had no time for, or whose model is down, are sent again.
    publishes:
      [
        evalweir-wakes,
        evalweir-monitor-wakes,
        evalweir-batches,
        evalweir-waiting-events,
        evalweir-evaluations,
      ]
  neural-scorer:
    entry_point: scorer
    size: { memory: 16Gi, cpu: 4, concurrency: 8, instances: 1 }
    models: calls
    buckets: { work: write, models: read }
    publishes:
      [
        evalweir-wakes,
        evalweir-monitor-wakes,
        evalweir-neural-batches,
        evalweir-waiting-events,
        evalweir-evaluations,
      ]
  aggregator:
    entry_point: aggregator
    size: { memory: 2Gi, cpu: 1, concurrency: 4, instances: 2 }
    with_neural: { instances: 1 }
    buckets: { results: write, work: write, writable: write }
    # The end of a variant wakes its matrix.
    publishes: [evalweir-notifications, evalweir-wakes]
  sweeper:
    entry_point: sweeper
    # It also writes and erases monitors' windows, and sends the events of a dead letter again, one by one.
    size: { memory: 1Gi, cpu: 1, concurrency: 16, instances: 1 }
    buckets: { datasets: read, results: write, work: write, models: read }
    publishes:
      - evalweir-wakes
      - evalweir-monitor-wakes
      - evalweir-waiting-events
      - evalweir-evaluations
      - evalweir-batches
      - evalweir-neural-batches
      - evalweir-notifications
  ingest:
    entry_point: ingest
    # Each event's request stays open until its batch is published.
    size: { memory: 1Gi, cpu: 1, concurrency: 1000, instances: 3 }
    with_neural: { instances: 1 }
    # Spans wait in the work bucket.
    buckets: { datasets: read, work: write }
    publishes: [evalweir-batches, evalweir-neural-batches, evalweir-waiting-events]
  api:
    entry_point: api
    size: { memory: 2Gi, cpu: 1, concurrency: 16, instances: 2 }
    # It scores `evaluateInstances` itself, so it must hold the largest model twice: as a file, and loaded.
    with_neural: { memory: 12Gi, cpu: 4, instances: 1 }
    models: calls
    # It writes the summaries that Vertex AI's SDK logs.
    buckets: { datasets: read, results: write, work: write, readable: read, models: read }
    publishes:
      [
        evalweir-wakes,
        evalweir-batches,
        evalweir-neural-batches,
        evalweir-waiting-events,
        evalweir-notifications,
      ]

# `expires` gives a collection a TTL policy.
collections:
  runs: {}
  deleted-runs: {}
  batches: { expires: true }
  scores: { expires: true }
  model-cache: { expires: true }
  model-rates: { expires: true }
  model-budgets: { expires: true }
  model-usage: { expires: true }
  monitors: {}
  monitor-markers: { expires: true }
  monitor-batches: {}
  monitor-windows: { expires: true }
  monitor-pages: {}
  monitor-pieces: {}
  monitor-trace-counts: {}
  vertex-contexts: {}

indexes:
  - { collection: runs, where: active, order_by: started, descending: true }
  - { collection: runs, where: experiment, order_by: started, descending: true }
  - { collection: runs, where: key, order_by: started, descending: true }
  - { collection: monitor-windows, where: monitor, order_by: start, descending: true }
  - { collection: monitor-windows, where: monitor, order_by: held_since, descending: false }

work_days: 30

# By the message of a log entry. Each value of the `labels` gets an incident of its own.
alerts:
  dead letter:
    labels: [run, monitor]
    advice: Work failed at every delivery. A run tries it again; a monitor tries its events one by one, and counts those that still fail. The cause is in the log entries "delivery failed".
  events refused:
    labels: [monitor, code]
    advice: Events on the topic were dropped, as their monitor has no usable spec or the message cannot be read.
  sweep failed:
    labels: [monitor]
    advice: A monitor's windows could not be written or erased. The sweep tries again each minute.
  run failed:
    labels: [run, code]
    advice: A run ended as failed. `evalweir runs ID` gives the cause.
  alert opened:
    labels: [monitor, alert]
    advice: A monitor raised an alert. `GET /v1/monitors/NAME` gives the evidence.
