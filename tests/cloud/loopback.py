"""A stand-in for Confident AI on 127.0.0.1, built from its published contract.

It validates each request against the schema `confident-ai`, stores only the fields that it has,
gives out its own ids, and, as a JavaScript service would, holds every number as a float.
"""

import copy
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, unquote

from jsonschema import Draft202012Validator

from support import load_schema

KEY = "confident_us_Zq8/k+3Xw=7vTn5RbY2mLp9"
SCHEMA = load_schema("confident-ai")
KINDS = {"goldens": "wire-golden", "conversationalGoldens": "wire-conversational-golden"}
KEPT_UNLESS_SENT = ("sourceFile", "sourceFiles", "tags", "customColumnKeyValues")


class Refusal(Exception):
    pass


@dataclass
class Request:
    method: str
    target: str
    headers: object
    body: object


@dataclass
class Dataset:
    id: str
    kind: str
    goldens: list = field(default_factory=list)
    versions: dict = field(default_factory=dict)


class Service:
    """`faults` are functions of a Handler. Each answers one request, in place of the service."""

    def __init__(self):
        self.reset()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def reset(self):
        self.datasets, self.requests, self.faults = {}, [], []
        self._numbers = count(1)

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def goldens(self, alias):
        return self.datasets[alias].goldens

    def answer(self, request):
        if request.headers.get("CONFIDENT-API-KEY") != KEY:
            raise Refusal(401, "Invalid API key")
        path, _, query = request.target.partition("?")
        steps = [unquote(step) for step in path.split("/")]
        match request.method, steps[1:]:
            case "POST", ["v1", "datasets", alias]:
                return self._add(alias, request, request.body["finalized"])
            case "POST", ["v1", "datasets", alias, "queue"]:
                return self._add(alias, request, False)
            case "GET", ["v1", "datasets", alias]:
                return self._pull(self._dataset(alias), dict(parse_qsl(query)))
            case "DELETE", ["v1", "datasets", alias]:
                self._dataset(alias)
                return {"id": self.datasets.pop(alias).id}
            case "POST", ["v1", "datasets", alias, "versions"]:
                dataset = self._dataset(alias)
                version = f"00.00.{len(dataset.versions) + 1:02}"
                dataset.versions[version] = copy.deepcopy(dataset.goldens)
                return {"id": f"version-{version}", "version": version}
            case "GET", ["v1", "datasets", alias, "versions"]:
                made = {"createdAt": "2026-01-01T00:00:00Z", "author": None}
                versions = self._dataset(alias).versions
                return {
                    "versions": [{"id": f"version-{v}", "version": v, **made} for v in versions]
                }
            case "PUT" | "DELETE", ["v1", "datasets", alias, "goldens", golden_id]:
                return self._change(self._dataset(alias), golden_id, request)
        raise Refusal(404, "No such endpoint")

    def _dataset(self, alias):
        if alias not in self.datasets:
            raise Refusal(404, "Dataset not found")
        return self.datasets[alias]

    def _add(self, alias, request, finalized):
        body = _admit(request, request.body, SCHEMA)
        [kind] = KINDS.keys() & body.keys()
        dataset = self.datasets.setdefault(alias, Dataset(self._id("dataset"), kind))
        if dataset.kind != kind:
            raise Refusal(400, "The dataset holds the other kind of golden")
        goldens = _version(dataset, body.get("version"))
        goldens += [self._store(golden, self._id("golden"), finalized) for golden in body[kind]]
        return {"id": dataset.id}

    def _pull(self, dataset, query):
        finalized = json.loads(query["finalized"])
        nulls = dict.fromkeys(SCHEMA["$defs"][KINDS[dataset.kind]]["properties"]) | {"tags": []}
        goldens = _version(dataset, query.get("version"))
        chosen = [nulls | golden for golden in goldens if golden["finalized"] == finalized]
        for golden in chosen:
            if golden["imagesMapping"] is None:  # DeepEval refuses null here
                del golden["imagesMapping"]
        return {"id": dataset.id, "version": query.get("version"), dataset.kind: chosen}

    def _change(self, dataset, golden_id, request):
        ids = [golden["id"] for golden in dataset.goldens]
        if golden_id not in ids:
            raise Refusal(404, "Golden not found")
        index = ids.index(golden_id)
        if request.method == "DELETE":
            del dataset.goldens[index]
            return {"id": golden_id}
        body = dict(request.body)
        finalized = body.pop("finalized")
        schema = {"$defs": SCHEMA["$defs"], "$ref": f"#/$defs/{KINDS[dataset.kind]}"}
        kept = {k: v for k, v in dataset.goldens[index].items() if k in KEPT_UNLESS_SENT}
        golden = kept | _admit(request, body, schema)
        dataset.goldens[index] = self._store(golden, golden_id, finalized)
        return {"id": golden_id}

    def _store(self, golden, golden_id, finalized):
        for turn in golden.get("turns", []):
            turn["id"] = self._id("turn")
        return golden | {"id": golden_id, "finalized": finalized, "createdAt": "2026-01-01"}

    def _id(self, noun):
        return f"{noun}-{next(self._numbers)}"


def _version(dataset, version):
    if version is not None and version not in dataset.versions:
        raise Refusal(404, "Version not found")
    return dataset.goldens if version is None else dataset.versions[version]


def _admit(request, body, schema):
    if "X-DeepEval-Version" in request.headers:  # it sends more than the contract has
        body = _only_api_fields(body, schema)
    for error in Draft202012Validator(schema).iter_errors(body):
        raise Refusal(400, f"{error.json_path}: {error.message}")
    return as_stored(body)


def _only_api_fields(value, schema):
    if "$ref" in schema:
        schema = SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]]
    if "items" in schema:
        return [_only_api_fields(item, schema["items"]) for item in value]
    if "properties" not in schema:
        return value
    sent = {key.replace("_", "").lower(): item for key, item in value.items()}  # as in its turns
    fields = schema["properties"].items()
    return {
        key: _only_api_fields(sent[key.lower()], sub) for key, sub in fields if key.lower() in sent
    }


def as_stored(value):
    """The value with its keys sorted and its numbers as JavaScript would give them back."""

    def number(text):
        real = float(text)
        return int(real) if real.is_integer() and abs(real) < 1e21 else real

    return json.loads(json.dumps(value, sort_keys=True), parse_int=number, parse_float=number)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        service = self.server.service
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.asked = Request(self.command, self.path, self.headers, json.loads(body or "null"))
        service.requests.append(self.asked)
        with suppress(ConnectionError):
            (service.faults.pop(0) if service.faults else Handler.answer)(self)

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def answer(self):
        try:
            data = self.server.service.answer(self.asked)
        except Refusal as refusal:
            self.reply(refusal.args[0], {"success": False, "error": refusal.args[1]})
        else:
            link = f"{self.server.service.url}/datasets/{data.get('id')}"
            self.reply(200, {"success": True, "data": data, "link": link, "requestId": 7})

    def reply(self, status, body, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def replying(status, body, headers=()):
    return lambda handler: handler.reply(status, body, headers)


def holding(**data):
    return replying(200, {"success": True, "data": {"id": "dataset-1", **data}})


def hanging_up(handler):
    """Does the work, and then loses the reply."""
    handler.server.service.answer(handler.asked)
    handler.close_connection = True
