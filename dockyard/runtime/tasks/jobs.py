"""On PostgreSQL, Procrastinate carries each ready task to a worker.

A job says only "look at this task". Whether the task then runs is decided by claiming it in the
store, so a job that is delivered twice does no harm.
"""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from hashlib import sha256

import procrastinate
import psycopg

from dockyard.runtime.core.service import Service
from dockyard.runtime.core.store import Transaction
from dockyard.runtime.core.store_driver import StoreError, eventually
from dockyard.runtime.store.postgres import POOL_OPTIONS, SEARCH_PATH, connection_of
from dockyard.runtime.tasks.records import Records
from dockyard.runtime.tasks.runner import Runner
from dockyard.runtime.tasks.table import Table
from dockyard.runtime.tasks.task import Task

logger = logging.getLogger("dockyard")

STRANDED_SECONDS = 5
"""How soon a task whose tool this worker lacks is offered to the workers again."""

_JOB = "dockyard.run_task"
_RETRY_SECONDS = 1
_LONGEST_QUEUE = 40
"""A queue's name becomes part of a notification channel's, which has at most 63 bytes."""
_OUTAGES = (StoreError, psycopg.Error, procrastinate.exceptions.ProcrastinateException)


class Jobs:
    def __init__(self, service: Service, records: Records, runner: Runner) -> None:
        self._service = service
        self._records = records
        self._runner = runner
        self._queue = name = service.descriptor.name
        if len(name.encode()) > _LONGEST_QUEUE:
            self._queue = sha256(name.encode()).hexdigest()[:_LONGEST_QUEUE]
        self._deferring = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())

    def defer(self, rows: Transaction, key: str, after_seconds: int | None = None) -> None:
        """In the task's own transaction, so there is never a ready task without a job."""
        job = self._deferring.configure_task(
            _JOB,
            queue=self._queue,
            connection=connection_of(rows),
            schedule_in={"seconds": after_seconds} if after_seconds else None,
        )
        try:
            job.defer(key=key)
        except procrastinate.exceptions.ConnectorException as error:
            # The store tells an outage from a refusal by the database's own error.
            raise error.__cause__ or error from None

    async def work_until_stopping(self) -> None:
        taking = asyncio.create_task(self._keep_taking())
        await self._service.stopping.wait()
        taking.cancel()
        await asyncio.wait([taking])

    async def _keep_taking(self) -> None:
        """Procrastinate's worker stops in an outage, and is renewed."""
        while not self._service.stopping.is_set():
            try:
                # The store's migrations make the queue's tables.
                await self._service.store.get("ready")
                await self._take_jobs()
            except Exception as error:
                if not isinstance(error, _OUTAGES):
                    logger.exception("Taking tasks failed, and will be tried again")
            await asyncio.sleep(_RETRY_SECONDS)

    async def _run_task(self, key: str) -> None:
        token = self._runner.new_claim()

        def claim(table: Table) -> Task | None:
            task = table.change(key, partial(self._runner.claimed, table, claim=token))
            if task and task.is_ready:
                self.defer(table.rows, key, STRANDED_SECONDS)
            return task

        task = await eventually(self._records.write, claim)
        if task and task.claim == token and (run := self._runner.start(task)):
            # Only to count against the concurrency. The run does not depend on the job.
            await asyncio.wait([run])

    async def _take_jobs(self) -> None:
        settings = self._service.settings
        connector = procrastinate.PsycopgConnector(
            conninfo=settings.store_url, configure=_set_search_path, **POOL_OPTIONS
        )
        app = procrastinate.App(connector=connector)
        app.task(name=_JOB, retry=procrastinate.RetryStrategy(wait=STRANDED_SECONDS))(
            self._run_task
        )
        async with app.open_async():
            rescuing = asyncio.create_task(self._rescue_stalled(app))
            try:
                await app.run_worker_async(
                    queues=[self._queue],
                    concurrency=settings.task_concurrency,
                    delete_jobs="always",
                    install_signal_handlers=False,
                    shutdown_graceful_timeout=0,
                    fetch_job_polling_interval=1,
                    update_heartbeat_interval=self._runner.renewal_seconds,
                )
            finally:
                rescuing.cancel()

    async def _rescue_stalled(self, app: procrastinate.App) -> None:
        """A worker may have died between taking a job and claiming its task."""
        while True:
            await asyncio.sleep(self._runner.lease_seconds / 2)
            with suppress(*_OUTAGES):
                for job in await app.job_manager.get_stalled_jobs(
                    queue=self._queue, seconds_since_heartbeat=self._runner.lease_seconds
                ):
                    await app.job_manager.retry_job(job)


async def _set_search_path(connection: psycopg.AsyncConnection) -> None:
    await connection.execute(SEARCH_PATH)
    await connection.commit()
