"""A webhook receiver on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.status
        if callable(status):
            status = status(int(self.headers["X-Vigil-Sequence"]))
        self.server.requests.append((status, self.headers, body))
        if status is None:
            self.rfile.read()  # hangs until the daemon hangs up
            return
        self.send_response(status)
        self.send_header("Location", self.server.location)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(self.server.reply)

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    """`status` is its answer: a number, None to hang, or a function of the sequence number."""

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.status, self.requests, self.location = 204, [], "/"
        self.reply = b""
        if certificate:
            self.socket = certificate.server_context().wrap_socket(self.socket, server_side=True)
        scheme = "https" if certificate else "http"
        self.url = f"{scheme}://127.0.0.1:{self.server_port}/marked-path?key=marked"
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()

    def stop(self):
        self.shutdown()
        self.server_close()
