import json, sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

class Scorer(BaseHTTPRequestHandler):
    def do_POST(self):
        row = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        words = len(row["response"].split())
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"score": words <= 10, "words": words}).encode())

ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Scorer).serve_forever()
