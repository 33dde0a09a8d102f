"""The stand-in over HTTP, on loopback."""

import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Self
from urllib.parse import parse_qsl, unquote, urlsplit

from memtui.demo.standin.handler import Request, Response, StandIn


class Exchange(BaseHTTPRequestHandler):
    server: "Server"

    def handle(self) -> None:
        with suppress(ConnectionError):  # the client has given up
            super().handle()

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        try:
            body = json.loads(self.rfile.read(int(headers.get("content-length", 0))) or "null")
        except ValueError:
            self.send_error(400)
            return
        query = dict(parse_qsl(url.query))
        self.server.respond(self, Request(self.command, unquote(url.path), query, headers, body))

    do_POST = do_GET

    def reply(self, response: Response) -> None:
        body = json.dumps(response.body).encode()
        self.send(response.status, body, {"Content-Type": "application/json"} | response.headers)

    def send(self, status: int, body: bytes, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in ({"Content-Length": str(len(body))} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Nothing may reach the terminal that the dashboard draws on."""


class Server(ThreadingTCPServer):
    """Serves on a free port, from a thread, for the length of a `with` block."""

    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, standin: StandIn, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), Exchange)
        self.standin = standin
        self.port: int = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def respond(self, exchange: Exchange, request: Request) -> None:
        exchange.reply(self.standin.handle(request))

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, name="stand-in", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # wakes the thread, which polls only slowly
        self.shutdown()
        self.server_close()
