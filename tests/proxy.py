"""A loopback TCP proxy that adds latency, as between a browser and a hosted dashboard."""

import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from urllib.parse import urlsplit

ROUND_TRIP_SECONDS = 0.12


def forward_with_delay(source, target, delay):
    """Copy `source` to `target` until it closes. Each chunk arrives `delay` seconds late, in order."""
    chunks = SimpleQueue()

    def receive():
        with suppress(OSError):
            while chunk := source.recv(2**20):
                chunks.put((time.monotonic() + delay, chunk))
        chunks.put(None)

    threading.Thread(target=receive, daemon=True).start()
    with suppress(OSError):
        for due_time, chunk in iter(chunks.get, None):
            time.sleep(max(due_time - time.monotonic(), 0))
            target.sendall(chunk)
        target.shutdown(socket.SHUT_WR)


def relay(client, server, delay=0):
    for connection in (client, server):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=forward_with_delay, args=(client, server, delay), daemon=True).start()
    forward_with_delay(server, client, delay)


def connect_to(address):
    return socket.create_connection(("127.0.0.1", urlsplit(address).port))


@contextmanager
def serve_connections(handle_connection):
    """Yield the address of a server that passes each client's socket to `handle_connection`."""

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 64

    with Server(("127.0.0.1", 0), lambda client, *_: handle_connection(client)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def add_latency(address, round_trip_seconds=ROUND_TRIP_SECONDS):
    """Return a context manager that yields a slower address for the server at `address`."""

    def handle_connection(client):
        with suppress(ConnectionRefusedError), connect_to(address) as server:
            relay(client, server, round_trip_seconds / 2)

    return serve_connections(handle_connection)
