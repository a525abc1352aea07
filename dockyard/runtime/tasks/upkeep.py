"""What every process does for all tasks: fail the overdue, purge the old, recover the orphaned."""

import asyncio
import logging
import time
from functools import partial

from dockyard.runtime.core.store_driver import StoreError
from dockyard.runtime.tasks.records import Records
from dockyard.runtime.tasks.runner import Runner
from dockyard.runtime.tasks.table import Table, index, key_in
from dockyard.runtime.tasks.task import Task

logger = logging.getLogger("dockyard")

_BATCH = 100
_RECHECK_SECONDS = 5
_RECONNECT_SECONDS = 5
"""How much later than this process another may find that the store is back."""


class Upkeep:
    def __init__(
        self, records: Records, own: Runner, purge_seconds: float, *, adopts: bool
    ) -> None:
        """With `adopts`, this process also runs ready tasks that it did not make ready."""
        self._records = records
        self._runner = own
        self._purge_seconds = purge_seconds
        self._adopts = adopts
        self._next_purge = self._last_success = self._awake_since = 0.0
        self._is_store_down = self._has_missed_renewals = False
        self._started_at = time.time()
        self._stranded: set[str] = set()
        self._next_recheck = 0.0

    async def run_once(self) -> None:
        try:
            await self._records.follow_feed()
            await self._recover_orphans()
            await self.adopt_ready()
            await self._expire_and_purge()
        except StoreError as error:
            if not self._is_store_down:
                logger.warning("Tasks are on hold: %s", error)
            self._is_store_down = self._has_missed_renewals = True
            self._last_success = 0
        except Exception:
            logger.exception("The upkeep of tasks failed, and will be tried again")
        else:
            if self._is_store_down:
                logger.warning("The store is back, and tasks go on")
            self._is_store_down = False

    async def adopt_ready(self) -> None:
        """Claim ready tasks, oldest first. Those whose tool is not here are passed over."""

        def claim(keys: list[str], table: Table) -> None:
            for key in keys:
                if self._runner.has_room(table):
                    task = table.change(key, partial(self._runner.claimed, table))
                    if task and task.is_ready:
                        self._stranded.add(key)

        if time.monotonic() > self._next_recheck:
            self._stranded, self._next_recheck = set(), time.monotonic() + _RECHECK_SECONDS
        prefix, after = f"{index('ready', self._runner.launch)}/", None
        while self._adopts and self._runner.has_room():
            if not (page := await self._records.store.scan(prefix, after=after, limit=_BATCH)):
                return
            after = page[-1][0]
            if keys := [key_in(entry) for entry, _ in page if key_in(entry) not in self._stranded]:
                await self._records.write(partial(claim, keys))

    async def recover_if_orphaned(self, task: Task) -> bool:
        """Recover a polled task at once, since this process may not live for a whole lease."""
        holder = str(task.claim).partition("/")[0]
        if holder == self._runner.id or (self._has_missed_renewals and not self._trusts_leases()):
            return False
        if await self._records.store.get(f"runner/{holder}", 0) > time.time():
            return False
        # This process may have started as a laptop woke, so the holder gets one chance to renew.
        await asyncio.sleep(self._started_at + 1.2 * self._runner.renewal_seconds - time.time())
        await self._records.write(partial(self._recover, holder))
        return True

    def _trusts_leases(self) -> bool:
        """After an outage or a laptop's sleep every lease has lapsed, so first let them renew."""
        now, lease = time.time(), self._runner.lease_seconds
        return now - self._last_success < lease / 2 and now - self._awake_since > lease

    async def _recover_orphans(self) -> None:
        leases, now = await self._records.store.scan("runner/"), time.time()
        if now - self._last_success > self._runner.lease_seconds / 2:
            self._has_missed_renewals |= self._last_success > 0
            self._awake_since = now + _RECONNECT_SECONDS * self._is_store_down
        self._last_success = now
        for entry, alive_until in leases if self._trusts_leases() else ():
            if alive_until < now and key_in(entry) != self._runner.id:
                await self._records.write(partial(self._recover, key_in(entry)))

    def _recover(self, runner_id: str, table: Table) -> None:
        if table.rows.get(f"runner/{runner_id}", 0) > time.time():
            return
        orphans = table.indexed(f"running/{runner_id}/", _BATCH)
        for entry in orphans:
            table.change(key_in(entry), partial(Task.interrupted, has_crashed=True))
        if len(orphans) < _BATCH:
            table.rows.discard(f"runner/{runner_id}")

    async def _expire_and_purge(self) -> None:
        def sweep(table: Table) -> None:
            for entry in table.due(_BATCH):
                table.expire_or_purge(key_in(entry))

        if time.monotonic() >= self._next_purge:
            # A long backlog is worked off a slice at a time, between the other duties.
            for _ in range(20):
                if not await self._records.read(lambda table: table.due(1)):
                    self._next_purge = time.monotonic() + self._purge_seconds
                    return
                await self._records.write(sweep)
