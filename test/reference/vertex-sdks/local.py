"""What the Python programs share. Each is run as `PROGRAM URL DATASET`, and prints one JSON value."""

import json
import sys

URL, DATASET = sys.argv[1:3]
PLACE = {"project": "demo", "location": "us-central1"}

# The SDK logs to standard output. Import this module before it.
_output, sys.stdout = sys.stdout, sys.stderr


def _stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise RuntimeError(f"the client tried to reach {arguments[0]}")


sys.addaudithook(_stay_on_loopback)


def init(**more):
    import vertexai
    from google.auth.credentials import AnonymousCredentials

    vertexai.init(**PLACE, api_endpoint=URL, api_transport="rest", credentials=AnonymousCredentials(), **more)


def rows():
    import pandas

    with open(DATASET, encoding="utf-8") as file:
        return pandas.DataFrame([json.loads(line) for line in file])


def table(frame):
    return json.loads(frame.to_json(orient="records", double_precision=15))


def report(program):
    print(json.dumps(program()), file=_output, flush=True)
