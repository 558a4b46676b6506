"""Proxies, certificates, and what is sent twice."""

import socket
import socketserver
import ssl
import threading

import pytest
import trustme

from tests.support.scripted import DROP, Scripted, says

CODE = "total = add(‸)\n"


def test_a_request_that_a_fresh_connection_drops_is_not_sent_again(start, scripted):
    scripted.reply = DROP
    client = start(scripted.settings(chat=True))
    assert (client.complete(CODE), len(scripted.seen)) == ([], 1)
    assert "broke" in client.messages()[0]


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy(start, scripted, monkeypatch, scheme):
    """It takes every connection to the scripted server, whatever name was asked for."""
    names = []

    class Socks(socketserver.StreamRequestHandler):
        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            names.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2])
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            scripted.finish_request(self.request, self.client_address)

    scripted.reply = says("1, 2", chat=True)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        proxy.daemon_threads = True
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        client = start(
            scripted.settings(chat=True, model={"chat_endpoint": "http://model.invalid/v1/chat/completions"})
        )
        assert (client.complete(CODE), names) == (["1, 2"], [b"model.invalid"])


@pytest.mark.parametrize("place", ["folder", "file", "nowhere"])
def test_a_private_authority(spawn, tmp_path, monkeypatch, place):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    (tmp_path / "folder").mkdir()
    for variable, name, file in (("DIR", "folder", "folder/own.pem"), ("FILE", "file", "file")):
        (authority if place == name else trustme.CA()).cert_pem.write_to_path(tmp_path / file)
        monkeypatch.setenv(f"SSL_CERT_{variable}", str(tmp_path / name))
    server = Scripted()
    server.socket = context.wrap_socket(socket.socket(fileno=server.socket.detach()), server_side=True)
    server.url, server.reply = server.url.replace("http", "https"), says("1, 2", chat=True)
    with server:
        client = spawn(server.settings(chat=True))
        assert client.complete(CODE) == ["1, 2"] * (place != "nowhere")
    assert ["certificate is not trusted" in each for each in client.messages()] == [True] * (place == "nowhere")
