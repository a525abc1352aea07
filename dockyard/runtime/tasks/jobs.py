"""On PostgreSQL, Procrastinate carries each ready task to a worker.

A job says only "look at this task". Whether the task then runs is decided by claiming it in the
store, so a job that is delivered twice does no harm.
"""

import asyncio
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import procrastinate
import psycopg

from dockyard.runtime.store import StoreError, Transaction
from dockyard.runtime.store.driver import eventually
from dockyard.runtime.store.postgres import POOL_OPTIONS, SEARCH_PATH, connection_of
from dockyard.runtime.tasks import runner
from dockyard.runtime.tasks.table import Table
from dockyard.runtime.tasks.task import Task

if TYPE_CHECKING:
    from dockyard.runtime.core.service import Service
    from dockyard.runtime.tasks.engine import Engine

_JOB = "dockyard.run_task"
_RETRY_SECONDS = 1
_OUTAGES = (StoreError, psycopg.Error, procrastinate.exceptions.ProcrastinateException)


class Jobs:
    def __init__(self, server_name: str) -> None:
        self._queue = server_name
        self._deferring = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())

    def defer(self, rows: Transaction, key: str) -> None:
        """In the task's own transaction, so there is never a ready task without a job."""
        job = self._deferring.configure_task(
            _JOB, queue=self._queue, connection=connection_of(rows)
        )
        job.defer(key=key)

    async def work(self, service: "Service", engine: "Engine") -> None:
        """Take jobs until cancelled. Procrastinate's worker stops in an outage, and is renewed."""
        while True:
            with suppress(*_OUTAGES):
                # The store's migrations make the queue's tables.
                await service.store.get("ready")
                await self._take_jobs(service, engine)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _take_jobs(self, service: "Service", engine: "Engine") -> None:
        async def run_task(key: str) -> None:
            token = engine.runner.new_claim()

            def claim(table: Table) -> Task | None:
                return table.change(key, partial(engine.runner.claimed, table, claim=token))

            task = await eventually(engine.ledger.write, claim)
            if task and task.is_ready:
                raise LookupError(f"This worker lacks `{task.tool}`, so the job is retried.")
            if task and task.claim == token and (run := engine.runner.start(task)):
                # Only to count against the concurrency. The run does not depend on the job.
                await asyncio.wait([run])

        connector = procrastinate.PsycopgConnector(
            conninfo=service.settings.store_url, configure=_set_search_path, **POOL_OPTIONS
        )
        app = procrastinate.App(connector=connector)
        app.task(name=_JOB, retry=procrastinate.RetryStrategy(wait=_RETRY_SECONDS))(run_task)
        async with app.open_async():
            rescuing = asyncio.create_task(self._rescue_stalled(app))
            try:
                await app.run_worker_async(
                    queues=[self._queue],
                    concurrency=service.settings.task_concurrency,
                    delete_jobs="always",
                    install_signal_handlers=False,
                    shutdown_graceful_timeout=0,
                    fetch_job_polling_interval=1,
                    update_heartbeat_interval=runner.LEASE_SECONDS / runner.RENEWALS_A_LEASE,
                )
            finally:
                rescuing.cancel()

    async def _rescue_stalled(self, app: procrastinate.App) -> None:
        """A worker may have died between taking a job and claiming its task."""
        while True:
            await asyncio.sleep(runner.LEASE_SECONDS / 2)
            with suppress(*_OUTAGES):
                for job in await app.job_manager.get_stalled_jobs(
                    queue=self._queue, seconds_since_heartbeat=runner.LEASE_SECONDS
                ):
                    await app.job_manager.retry_job(job)


async def _set_search_path(connection: psycopg.AsyncConnection) -> None:
    await connection.execute(SEARCH_PATH)
    await connection.commit()
