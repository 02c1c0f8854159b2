"""Prints the evaluation events in a file of OTLP requests, as OpenTelemetry's own protobuf classes read them."""

import base64
import json
import sys
from pathlib import Path

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

events = [
    {
        "trace": record.trace_id.hex(),
        "event": record.event_name,
        **{item.key: getattr(item.value, item.value.WhichOneof("value")) for item in record.attributes},
    }
    for line in Path(sys.argv[1]).read_text().splitlines()
    for resource in ExportLogsServiceRequest.FromString(base64.b64decode(json.loads(line))).resource_logs
    for scope in resource.scope_logs
    for record in scope.log_records
]
print(json.dumps(events))
