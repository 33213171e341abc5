"""Fresh databases in one PostgreSQL server."""

import asyncio
import secrets
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import asyncpg

from toolledger.store.database import Database
from toolledger.store.migrate import migrate


def run(coroutine):
    """Run to the end, whether or not the calling thread has an event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def sql(url, statement, *arguments):
    async def fetch():
        connection = await asyncpg.connect(url)
        try:
            return await connection.fetch(statement, *arguments)
        finally:
            await connection.close()

    return run(fetch())


class Databases:
    def __init__(self, url):
        self._url = url
        self._template = self._create("template0")

        async def prepare():
            async with Database(self._url_of(self._template)) as database:
                await migrate(database)

        run(prepare())

    def migrated(self):
        """The URL of a new database with all tables, and no rows."""
        return self._url_of(self._create(self._template))

    def empty(self):
        return self._url_of(self._create("template0"))

    def copy_of(self, url):
        """Of a database that nobody is connected to."""
        return self._url_of(self._create(urlsplit(url).path[1:]))

    def _create(self, template):
        name = f"test_{secrets.token_hex(6)}"
        sql(self._url, f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def _url_of(self, name):
        return self._url.replace("/postgres?", f"/{name}?")
