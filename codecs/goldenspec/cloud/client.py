"""The calls of Confident AI's datasets API."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import InitVar, dataclass, field
from typing import Any, Generic, Self

import msgspec

from goldenspec.attachments import Folder
from goldenspec.cloud import wire
from goldenspec.cloud.api import Api
from goldenspec.core.shapes import MULTI_TURN, SINGLE_TURN, Object
from goldenspec.model import AnyGolden, BaseGolden, JsonObject, Kind
from goldenspec.problems import DatasetError, show, warn

DEFAULT_TIMEOUT = 120


class DatasetVersion(msgspec.Struct, frozen=True, rename="camel"):
    """A snapshot of a dataset. `version` is what `pull` and `push` take."""

    id: str
    version: str
    created_at: str | None = None


@dataclass
class Pulled(Generic[Kind]):
    """A dataset as the service gave it. `id` is the dataset's."""

    alias: str
    id: str | None
    version: str | None
    multi_turn: bool
    goldens: list[Kind] = field(repr=False)
    service_ids: InitVar[Iterable[str | None]]

    def __post_init__(self, service_ids: Iterable[str | None]) -> None:
        # Each golden is stored too, so that Python cannot give its id() to another object.
        pairs = zip(self.goldens, service_ids, strict=True)
        self._ids = {id(golden): (golden, service_id) for golden, service_id in pairs}

    def service_id(self, golden: object) -> str | None:
        """The service's id for one of these very goldens, however it has been edited since."""
        known, found = self._ids.get(id(golden), (None, None))
        return found if known is golden else None


class _Dataset(msgspec.Struct, rename="camel"):
    id: str | None = None
    version: str | None = None
    goldens: list[JsonObject] | None = None
    conversational_goldens: list[JsonObject] | None = None


class _Versions(msgspec.Struct):
    versions: list[DatasetVersion]


class Client:
    """A connection to Confident AI. `api_key` and `base_url` default to DeepEval's settings.

    `timeout` is the most seconds that one request may take, with its retries. Calls raise
    CloudError, or DatasetError for invalid goldens, or ValueError for an empty alias, id or list
    of goldens. They print nothing. In a `with` block they share one connection.
    """

    def __init__(
        self,
        api_key: str | None = None,
        base_url: str | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self._api = Api(api_key, base_url, timeout)
        self._stack = ExitStack()
        self._last_pulls: dict[str, Pulled[Any]] = {}

    def __enter__(self) -> Self:
        self._api.share_connection(self._stack)
        return self

    def __exit__(self, *exception: Any) -> None:
        self._stack.__exit__(*exception)  # an exception cancels any request under way

    def pull(
        self,
        alias: str,
        *,
        finalized: bool = True,
        public: bool = False,
        version: str | None = None,
        fill_ids: bool = True,
        kind: type[Kind] | None = None,
    ) -> Pulled[Kind]:
        """Read a dataset. With `fill_ids`, a golden with no id of its own gets the service's.

        `kind` is the class of the goldens, as in `load`.
        """
        action = f"pull {show(alias)}"
        dataset, shape, records = self._fetch(action, alias, finalized, public, version)
        goldens = self._decode(action, alias, shape, records, kind)
        service_ids = list(map(_service_id, records))
        for golden, service_id in zip(goldens, service_ids, strict=True):
            if fill_ids and golden.id is None:
                golden.id = service_id
        pulled = Pulled(
            alias, dataset.id, dataset.version, shape is MULTI_TURN, goldens, service_ids
        )
        self._last_pulls[alias] = pulled
        return pulled

    def push(
        self,
        alias: str,
        goldens: Iterable[AnyGolden],
        *,
        finalized: bool = True,
        version: str | None = None,
        attachments: str | os.PathLike[str] | Folder | None = None,
    ) -> str | None:
        """Add goldens to a dataset, which is made if need be. Returns a link to it, if any.

        The files that the goldens name are sent only if `attachments` gives their dataset's folder.
        """
        if attachments is not None and not isinstance(attachments, Folder):
            attachments = Folder(attachments)
        records = _goldens_body(goldens, attachments)
        body = {"finalized": finalized, **_version_if_given(version), **records}
        return self._api.link(self._api.call(f"push to {show(alias)}", "POST", [alias], body=body))

    def queue(self, alias: str, goldens: Iterable[AnyGolden]) -> str | None:
        """Add goldens for review, unfinalized. Returns a link to them, if any."""
        body = {"alias": alias, **_goldens_body(goldens)}
        reply = self._api.call(f"queue to {show(alias)}", "POST", [alias, "queue"], body=body)
        return self._api.link(reply)

    def create_version(self, alias: str) -> DatasetVersion:
        """Take a snapshot of a dataset."""
        action = f"create a version of {show(alias)}"
        reply = self._api.call(action, "POST", [alias, "versions"], body={})
        return self._api.data(action, reply, DatasetVersion)

    def get_versions(self, alias: str) -> list[DatasetVersion]:
        """A dataset's snapshots."""
        action = f"list the versions of {show(alias)}"
        reply = self._api.call(action, "GET", [alias, "versions"])
        return self._api.data(action, reply, _Versions).versions

    def delete(self, alias: str) -> None:
        """Delete a dataset and all its goldens."""
        self._api.call(f"delete {show(alias)}", "DELETE", [alias])

    def update_golden(
        self,
        alias: str,
        golden: AnyGolden,
        *,
        finalized: bool = True,
        service_id: str | None = None,
    ) -> None:
        """Replace the service's copy of a golden.

        Pass `Pulled.service_id(golden)` if another client pulled it. With None, the dataset is
        read to find the one golden that has this `id`.
        """
        action = f"update a golden of {show(alias)}"
        [record] = wire.to_wire([golden], is_update=True)
        service_id = service_id or self._find(action, alias, golden)
        if golden.id == service_id:  # a pull filled it in, so it need not be stored
            [record] = wire.to_wire([msgspec.structs.replace(golden, id=None)], is_update=True)
        body = record | {"finalized": finalized}
        self._api.call(action, "PUT", [alias, "goldens", service_id], body=body)

    def delete_golden(
        self, alias: str, golden: AnyGolden | str, *, service_id: str | None = None
    ) -> None:
        """Delete a golden, given itself or its id. It is found as in `update_golden`."""
        action = f"delete a golden of {show(alias)}"
        service_id = service_id or self._find(action, alias, golden)
        self._api.call(action, "DELETE", [alias, "goldens", service_id])

    def _fetch(
        self, action: str, alias: str, finalized: bool, public: bool, version: str | None
    ) -> tuple[_Dataset, Object, list[JsonObject]]:
        query = {
            "finalized": _true_or_false(finalized),
            "public": _true_or_false(public),
            **_version_if_given(version),
        }
        reply = self._api.call(action, "GET", [alias], query=query)
        dataset = self._api.data(action, reply, _Dataset)
        single, multi = dataset.goldens, dataset.conversational_goldens
        if single and multi:
            raise self._api.error(action, "the reply has both single-turn and multi-turn goldens")
        if single is not None and not multi:
            return dataset, SINGLE_TURN, single
        if multi is None:
            raise self._api.error(action, "the reply has no list of goldens")
        return dataset, MULTI_TURN, multi

    def _decode(
        self,
        action: str,
        alias: str,
        kind: Object,
        records: list[JsonObject],
        model: Any,
    ) -> list[Any]:
        try:
            goldens, problems = wire.from_wire(kind, records, alias, model)
        except DatasetError as error:
            reason = "; ".join(str(error).splitlines())
        except RecursionError:
            reason = "they are nested too deeply"
        else:
            for problem in problems:
                scrubbed = self._api.key.scrub(problem.message)
                warn(msgspec.structs.replace(problem, message=scrubbed))
            return goldens
        raise self._api.error(action, f"the service holds invalid goldens: {reason}")

    def _find(self, action: str, alias: str, golden: AnyGolden | str) -> str:
        """The service's id for a golden, whose `id` may be its own or the service's."""
        pulled = self._last_pulls.get(alias)
        if pulled and (known := pulled.service_id(golden)):
            return known
        wanted = golden.id if isinstance(golden, BaseGolden) else golden
        if not (isinstance(wanted, str) and wanted):
            raise ValueError(f"cannot {action} without its id; pull the dataset first")
        found = set()
        for finalized in (True, False):
            _, _, records = self._fetch(action, alias, finalized, public=False, version=None)
            for record in records:
                service_id = _service_id(record)
                if service_id and wanted in (service_id, wire.own_id(record)):
                    found.add(service_id)
        if len(found) > 1:
            reason = f"{len(found)} goldens have the id {show(wanted)}; pull, and pass one of them"
            raise self._api.error(action, reason)
        # A gateway could read even an escaped ".." as the dataset itself.
        if not found and not wanted.strip("."):
            raise self._api.error(action, f"no golden has the id {show(wanted)}")
        # An id that was not found may be the service's, for a golden in an earlier version.
        return found.pop() if found else wanted


def _goldens_body(goldens: Iterable[AnyGolden], folder: Folder | None = None) -> dict[str, Any]:
    goldens = list(goldens)
    if not goldens:
        raise ValueError("there are no goldens to send")
    records = wire.to_wire(goldens, folder)
    return {wire.LIST_KEYS[wire.kind_of(goldens[0])]: records}


def _service_id(record: JsonObject) -> str | None:
    return str(record["id"]) if type(record.get("id")) in (str, int) else None


def _version_if_given(version: str | None) -> dict[str, str]:
    return {} if version is None else {"version": version}


def _true_or_false(flag: bool) -> str:
    return "true" if flag else "false"
