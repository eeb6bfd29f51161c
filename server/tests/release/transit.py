"""A stand-in for Vault's Transit engine, whose ciphertext is its plaintext reversed."""

import contextlib
import http.server
import json
import threading

PREFIX = "vault:v1:"


class Transit(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        fields = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/v1/transit/encrypt/riffle":
            data = {"ciphertext": PREFIX + fields["plaintext"][::-1]}
        else:
            assert self.path == "/v1/transit/decrypt/riffle"
            data = {"plaintext": fields["ciphertext"].removeprefix(PREFIX)[::-1]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())


@contextlib.contextmanager
def vault_settings(folder):
    """Serves Transit on loopback, and yields the `vault` of a configuration in `folder`."""
    (folder / "vault-token").write_text("synthetic")
    with http.server.HTTPServer(("127.0.0.1", 0), Transit) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield {"address": address, "transit_key": "riffle", "token_file": "vault-token"}
        server.shutdown()
