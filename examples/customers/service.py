"""A backend that stores its customers' cards as tokens, and still finds a customer by card.

POST /customers         {"name": ..., "card": ...}  stores a customer
POST /customers/search  {"card": ...}               finds those who have that card
GET  /customers/ID                                  shows one, with the card masked

It has no authentication, so it listens on loopback alone.
"""

import argparse
import contextlib
import json
import re
import sqlite3
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import riffle

MAX_BODY_BYTES = 4096
SCHEMA = """
CREATE TABLE IF NOT EXISTS customers (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    card_token TEXT NOT NULL,
    -- A token cannot name its version, and the wrong one gives a wrong card that looks right.
    key_version INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS customers_by_card ON customers (card_token, key_version);
"""


def one_spelling(card: str) -> str:
    """A token keeps its value's separators, so they would spoil a search."""
    return card.replace(" ", "").replace("-", "")


class Customers:
    """Needs the rights to tokenize and reveal. It never gets a whole card back."""

    def __init__(self, client: riffle.Client, path: str) -> None:
        self._client = client
        self._path = path
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.executescript(SCHEMA)

    def _query(self, sql: str, *parameters: object) -> list[Any]:
        with contextlib.closing(sqlite3.connect(self._path)) as database, database:
            return database.execute(sql, parameters).fetchall()

    def add(self, name: str, card: str) -> int:
        tokens = self._client.tokenize_batch("card", [one_spelling(card)])
        sql = "INSERT INTO customers (name, card_token, key_version) VALUES (?, ?, ?) RETURNING id"
        return int(self._query(sql, name, tokens[0], tokens.key_versions[0])[0][0])

    def find(self, card: str) -> list[dict[str, object]]:
        # During a rotation, rows have tokens of several versions.
        tokens = self._client.tokenize_batch("card", [one_spelling(card)], all_versions=True)
        sql = "SELECT id, name FROM customers WHERE card_token = ? AND key_version = ?"
        rows = [
            row
            for version, token in tokens.versions(0).items()
            for row in self._query(sql, token, version)
        ]
        return [{"id": number, "name": name} for number, name in sorted(rows)]

    def show(self, number: int) -> dict[str, object] | None:
        rows = self._query(
            "SELECT name, card_token, key_version FROM customers WHERE id = ?", number
        )
        if not rows:
            return None
        name, token, version = rows[0]
        card = self._client.detokenize("card", token, key_version=version, reveal_last=4)
        return {"id": number, "name": name, "card": card}


class BadRequest(Exception):
    pass


class Handler(BaseHTTPRequestHandler):
    customers: Customers

    def respond(self) -> None:
        try:
            status, body = self.route()
        except BadRequest as error:
            status, body = HTTPStatus.BAD_REQUEST, {"error": str(error)}
        except riffle.ItemError as error:
            # Riffle's messages never quote the value.
            status, body = HTTPStatus.UNPROCESSABLE_ENTITY, {"error": error.message}
        except riffle.CallError as error:
            self.log_error("Riffle: %s", error)
            status, body = HTTPStatus.SERVICE_UNAVAILABLE, {"error": "cards are unavailable"}
        data = json.dumps(body).encode() + b"\n"
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = respond

    def route(self) -> tuple[HTTPStatus, object]:
        request = f"{self.command} {self.path}"
        if request == "POST /customers":
            return HTTPStatus.CREATED, {"id": self.customers.add(*self.read_fields("name", "card"))}
        # A search is a POST, which keeps the card out of URLs and so out of logs.
        if request == "POST /customers/search":
            return HTTPStatus.OK, self.customers.find(*self.read_fields("card"))
        match = re.fullmatch(r"GET /customers/([0-9]{1,18})", request)
        if match and (customer := self.customers.show(int(match[1]))):
            return HTTPStatus.OK, customer
        return HTTPStatus.NOT_FOUND, {"error": "not found"}

    def read_fields(self, *names: str) -> list[str]:
        with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
            size = int(self.headers["Content-Length"])
            body = json.loads(self.rfile.read(size if 0 <= size <= MAX_BODY_BYTES else 0))
            fields = [body[name] for name in names]
            if all(isinstance(field, str) and field.encode() for field in fields):
                return fields
        raise BadRequest(f"expected a small JSON object with text for {' and '.join(names)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--server", required=True, help="Riffle's address")
    parser.add_argument("--database", default="customers.db")
    parser.add_argument("--port", type=int, default=8080)
    options = parser.parse_args()
    with (
        riffle.Client(options.server, timeout=5) as client,
        ThreadingHTTPServer(("127.0.0.1", options.port), Handler) as server,
        contextlib.suppress(KeyboardInterrupt),
    ):
        Handler.customers = Customers(client, options.database)
        print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
