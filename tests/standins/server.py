"""The base of the loopback stand-ins for hosts that tests cannot reach."""

import contextlib
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes


class StandIn:
    """Subclasses define `answer(request)`, giving (status, body) or (status, body, headers).

    A body is bytes, text, or an iterator of bytes, which is sent without a length.
    Set `override` to a function of the same shape to misbehave; it may return None to pass.
    """

    def __init__(self):
        self.requests = []
        self.override = None
        self.closing = threading.Event()
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                url = urlsplit(self.path)
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                query = dict(parse_qsl(url.query))
                request = Request(self.command, url.path, query, self.headers, sent)
                stand_in.requests.append(request)
                reply = stand_in.override and stand_in.override(request)
                status, body, *headers = reply or stand_in.answer(request)
                body = body.encode() if isinstance(body, str) else body
                with contextlib.suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in (headers[0] if headers else {}).items():
                        self.send_header(name, value)
                    if isinstance(body, bytes):
                        self.send_header("Content-Length", str(len(body)))
                        body = [body]
                    self.end_headers()
                    for chunk in body:
                        self.wfile.write(chunk)

            do_GET = do_POST = do_PUT = respond

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
