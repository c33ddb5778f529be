"""Loopback never goes through a proxy, and other hosts can go through SOCKS."""

import socket
import socketserver
import threading
from contextlib import suppress

import pytest
from conftest import SMALL

from deep_research.support.proxies import is_loopback


@pytest.fixture
def socks(live):
    """A SOCKS5 proxy that notes each host it is asked for, and serves the stand-ins."""
    asked = []

    def pump(source, target):
        with suppress(OSError):  # the other direction may close both sockets first
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(99)
            self.request.sendall(b"\5\0")
            asked.append(self.request.recv(999)[5:-2].decode())
            self.request.sendall(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(live.server.server_address) as server:
                threading.Thread(
                    target=pump, args=(self.request, server), daemon=True
                ).start()
                pump(server, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        live.env["ALL_PROXY"] = f"socks5://127.0.0.1:{proxy.server_address[1]}"
        live.env["NO_PROXY"] = ""
        yield asked
        proxy.shutdown()


def test_nothing_for_this_machine_goes_to_a_proxy(live, socks):
    live.env["HTTP_PROXY"] = live.env["ALL_PROXY"]
    live.cli(*SMALL)
    assert not socks


def test_a_socks_proxy_works(live, socks):
    live.env["OPENAI_BASE_URL"] = "http://model.test/v1"
    live.env["FIRECRAWL_BASE_URL"] = "http://search.test"
    live.cli(*SMALL)
    assert set(socks) == {"model.test", "search.test"}


def test_this_machine_has_many_names():
    ours = [
        "localhost:1",
        "LOCALHOST.",
        "a.localhost",
        "127.0.0.2",
        "[::1]:1",
        "0.0.0.0",
    ]
    assert all(is_loopback(f"http://{host}/v1") for host in ours)
    assert not is_loopback("http://localhost.example.org")
