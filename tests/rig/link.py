"""A network link to a server on loopback, which a test can break as real ones break."""

import socket
import threading
from contextlib import suppress

from rig import host


class Link:
    """A context manager. Clients use `url` in place of the server's."""

    def __init__(self, server_port: int) -> None:
        self.server_port = server_port
        self.listener = socket.create_server(("127.0.0.1", host.free_port()))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.is_down = False
        self.cut_at: bytes | None = None  # a request with these bytes has its connection closed
        self.cut_after: int | None = (
            None  # once so many more bytes have come, their connection closes
        )
        self.sent = b""  # by the clients
        self.sockets: list[socket.socket] = []
        self.dead: set[socket.socket] = set()

    def drop(self) -> None:
        """Nothing passes any more, and neither end is told."""
        self.is_down = True
        self.dead.update(self.sockets)

    def restore(self) -> None:
        """For new connections only, as after a router has lost its table."""
        self.is_down = False

    def _carry(self, source: socket.socket, sink: socket.socket, is_reply: bool) -> None:
        with suppress(OSError):
            while (data := source.recv(65536)) and not (self.cut_at and self.cut_at in data):
                if not is_reply:
                    self.sent += data
                elif self.cut_after is not None and (left := self.cut_after) < len(data):
                    self.cut_after = None
                    sink.sendall(data[:left])
                    break
                elif self.cut_after is not None:
                    self.cut_after -= len(data)
                if source not in self.dead:
                    sink.sendall(data)
        with suppress(OSError):
            if source not in self.dead:
                sink.shutdown(socket.SHUT_RDWR)

    def _serve(self) -> None:
        with suppress(OSError):
            while True:
                pair = (
                    self.listener.accept()[0],
                    socket.create_connection(("127.0.0.1", self.server_port)),
                )
                self.sockets += pair
                if self.is_down:
                    self.dead.update(pair)
                for ends in ((*pair, False), (*pair[::-1], True)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def __enter__(self) -> "Link":
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *failure: object) -> None:
        for each in (self.listener, *self.sockets):
            with each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
