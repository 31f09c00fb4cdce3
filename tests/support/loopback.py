"""An HTTP server on 127.0.0.1 that records what it is asked and misbehaves on demand."""

import json
import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str  # as sent
    headers: Message
    body: bytes
    connection: int  # counted from 1
    kind: str = "other"
    name: str | None = None  # of the object
    status: int | None = None  # of the reply

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True, strict_parsing=True))


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)  # one set to None is left out
    is_chunked: bool = False
    sent: int | None = None  # bytes of the body before `ending`; -1 is before the headers
    ending: str | None = None  # close, reset or stall
    pieces: int = 1
    pause: float = 0  # seconds before each piece


def json_reply(document, status=200):
    body = json.dumps(document, ensure_ascii=False).encode()
    return Reply(status, body, {"Content-Type": "application/json; charset=UTF-8"})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, connection, number, server):
        self.number = number
        super().__init__(connection, ("127.0.0.1", 0), server)

    def serve(self):
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        if len(body) < size:
            raise ConnectionResetError
        reply = self.server.answer(
            Request(self.command, self.path, self.headers, body, self.number)
        )
        if reply.sent != -1:
            self.send_head(reply)
            self.send_body(reply)
        if reply.ending == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        if reply.ending == "stall":
            self.connection.recv(1)  # until the client gives up
        if reply.ending:
            self.close_connection = True

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def send_head(self, reply):
        framing = {"Content-Length": len(reply.body)}
        if reply.is_chunked:
            framing = {"Transfer-Encoding": "chunked"}
        self.send_response_only(reply.status)
        for name, value in (framing | reply.headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def send_body(self, reply):
        body = memoryview(reply.body)[: reply.sent]
        step = len(body) // reply.pieces + 1
        for start in range(0, len(body), step):
            if reply.pause:
                self.server.closed.wait(reply.pause)
            piece = body[start : start + step]
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece) if reply.is_chunked else piece)
        if reply.is_chunked and not reply.ending:
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *arguments):
        pass


class Server:
    """A subclass gives `answer(request)`. `tls` is a server's ssl.SSLContext."""

    def __init__(self, tls=None):
        self.tls = tls
        self.closed = threading.Event()
        self.connections = []
        self.crashes = []
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.host = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.acceptor = threading.Thread(target=self.accept, daemon=True)
        self.acceptor.start()

    def accept(self):
        with suppress(OSError):
            while True:
                connection, _ = self.listener.accept()
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.connections.append(connection)
                arguments = connection, len(self.connections)
                threading.Thread(target=self.attend, args=arguments, daemon=True).start()

    def attend(self, connection, number):
        try:
            if self.tls:
                connection = self.tls.wrap_socket(connection, server_side=True)
            self.converse(connection, number)
        except OSError:
            pass  # the client hung up
        except Exception as crash:  # noqa: BLE001
            self.crashes.append(crash)
        finally:
            connection.close()

    def converse(self, connection, number):
        Handler(connection, number, self)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        """Raises what went wrong in a hook, which the client would only have retried."""
        self.closed.set()
        for connection in [self.listener, *self.connections]:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.acceptor.join()
        self.listener.close()
        if self.crashes:
            raise self.crashes[0]
