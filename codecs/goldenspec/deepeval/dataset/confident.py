"""DeepEval's methods for Confident AI, on `goldenspec.cloud`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from goldenspec.deepeval.bridge import to_deepeval
from goldenspec.deepeval.dataset.contents import Contents

if TYPE_CHECKING:
    from goldenspec.cloud import Client, DatasetVersion


class Confident(Contents):
    # Each golden of the last pull, with the service's id for it.
    _service_ids: Sequence[tuple[Any, str | None]] = ()
    _pulled_alias: str | None = None

    def pull(
        self,
        alias: str,
        finalized: bool = True,
        auto_convert_goldens_to_test_cases: bool = False,
        public: bool = False,
        version: str | None = None,
    ) -> None:
        """Replace the goldens and test cases with the service's. A failure changes nothing."""
        with self._client() as client:
            pulled = client.pull(alias, finalized=finalized, public=public, version=version)
        as_cases = auto_convert_goldens_to_test_cases
        goldens = pulled.goldens
        held = to_deepeval(goldens, test_case=True) if as_cases else self._adopted(goldens)
        self._alias, self._id, self._version = alias, pulled.id, pulled.version
        self.test_cases = []
        self.goldens, self.test_cases = ([], held) if as_cases else (held, [])
        self._multi_turn, self._pulled_alias = pulled.multi_turn, alias
        service_ids = map(pulled.service_id, pulled.goldens)
        self._service_ids = list(zip(held, service_ids, strict=True))

    def push(self, alias: str, finalized: bool = True, version: str | None = None) -> None:
        """Add the goldens to the service's dataset, which is made if need be."""
        with self._client() as client:
            client.push(alias, self._records(self.goldens), finalized=finalized, version=version)

    def queue(self, alias: str, goldens: Iterable[Any], print_response: bool = True) -> None:
        """Add goldens for review. Nothing is printed, whatever `print_response` says."""
        with self._client() as client:
            client.queue(alias, self._records(goldens))

    def create_version(self, alias: str, _verbose: bool | None = True) -> str:
        """Take a snapshot of the service's dataset, and return its version."""
        with self._client() as client:
            created = client.create_version(alias)
        self._alias, self._id, self._version = alias, created.id, created.version
        return created.version

    def get_versions(self, alias: str) -> "list[DatasetVersion]":
        with self._client() as client:
            return client.get_versions(alias)

    def delete(self, alias: str) -> None:
        """Delete the service's dataset. This one is left as it is."""
        with self._client() as client:
            client.delete(alias)

    def update_golden(self, golden: Any, finalized: bool = True, alias: str | None = None) -> None:
        """Replace the service's copy of a golden. `alias` defaults to the last one pulled."""
        alias, service_id = self._locate(golden, alias)
        with self._client() as client:
            client.update_golden(
                alias, self._records([golden])[0], finalized=finalized, service_id=service_id
            )

    def delete_golden(self, golden: Any, alias: str | None = None) -> None:
        """Delete the service's copy of a golden, given itself or its id."""
        alias, service_id = self._locate(golden, alias)
        target = golden if isinstance(golden, str) else self._records([golden])[0]
        with self._client() as client:
            client.delete_golden(alias, target, service_id=service_id)

    def _locate(self, golden: Any, alias: str | None) -> tuple[str, str | None]:
        alias = self._alias if alias is None else alias
        if alias is None:
            raise ValueError("no dataset is named; pull one first, or pass alias=")
        known = self._service_ids if alias == self._pulled_alias else ()
        return alias, next((found for held, found in known if held is golden), None)

    def _client(self) -> "Client":
        from goldenspec.cloud import Client

        return Client(self.confident_api_key)
