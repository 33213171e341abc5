import shutil

import pytest

from toolledger.cli import local
from toolledger.record.upkeep.wal import IdleWal


@pytest.mark.slow
@pytest.mark.parametrize("kept_for_reuse", [0, 3])
async def test_the_embedded_log_shrinks_to_one_file_once_nothing_is_written(tmp_path, kept_for_reuse):
    def files():
        return [path for path in (tmp_path / "postgres" / "pg_wal").iterdir() if path.is_file()]

    async with local.open_store(tmp_path, None) as database:
        job = IdleWal(database)
        for _ in range(4):
            async with database.transaction() as connection:
                await connection.execute("SELECT pg_logical_emit_message(true, 'test', ''), pg_switch_wal()")
            await job.run()
        assert len(files()) >= 4
        last = max(files())
        for later in range(1, kept_for_reuse + 1):
            copy = shutil.copy(min(files()), last.with_name(f"{int(last.name, 16) + later:024X}"))
            shutil.chown(copy, last.stat().st_uid)

        for _ in range(3):
            await job.run()

        assert len(files()) == 1
