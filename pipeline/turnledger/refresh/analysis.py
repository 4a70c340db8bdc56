"""The second pass over conversations: from priced calls to their history, compactions, errors and findings."""

from turnledger.models import models
from turnledger.refresh.passes import CALL_TABLES, Pass, call_keys, ids_of
from turnledger.refresh.shadows import count
from turnledger.refresh.slices import dense_range, fits_one_slice, gather_members


class Analysis(Pass):
    """Its work is in the table `unreconciled_calls`: the whole conversations that loads took out and put in."""

    name = "analysis pass"

    @property
    def _sliced(self) -> set[str]:
        return {name for name in self.reads if models()[name].refresh == "conversation"} | set(CALL_TABLES)

    def _basis(self) -> str:
        # The first pass has already traced the changes in its lookups.
        lookups = {name for name in self.reads if models()[name].governs}
        return self._stamps.basis(self._models, self._sliced | lookups)

    def _build_changes(self) -> bool:
        connection = self._connection
        loaded = "select distinct fact_id from unreconciled_calls"
        connection.execute(f"create or replace temp table governed as {ids_of(*self._governed())} except {loaded}")
        members, facts, governed = "unreconciled_calls", count(connection, f"({loaded})"), count(connection, "governed")
        if self._is_most(facts + governed):
            return False
        if governed or not fits_one_slice(facts):
            members, facts = "members", gather_members(connection, ids_of(loaded, "from governed"))
            if self._is_most(facts):
                return False
        if count(connection, "unreconciled_calls") or governed:
            self._build_in_slices(members, facts, is_whole=False)
        return True

    def _build_slice(self, *, is_first: bool, is_whole: bool) -> None:
        with self._slice_runner() as runner:
            dense = dense_range(runner)
            for name in sorted(self._sliced):
                self._shadow_slice(runner, name, dense)
            if not is_whole:
                replaced = " union all from unreconciled_calls" if is_first else ""
                runner.shadow("outgoing", call_keys("temp") + replaced, is_copy=True)
                self._delete_outgoing()
            self._build_and_store(runner, dense, is_whole=is_whole, is_first=is_first)

    def _note_finished(self) -> None:
        self._connection.execute(f"create or replace table unreconciled_calls as {call_keys('ledger', 'false')}")
