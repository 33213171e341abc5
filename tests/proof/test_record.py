"""What toolledger itself does to a store is on the record, and is never a fault."""

import asyncio
import hashlib
from collections import Counter

import pytest

from tests.ledger.agent_runs import hooked
from tests.support.hooks import report
from tests.support.processes import eventually
from tests.support.server import Server, toolledger
from tests.upkeep.stored import everything_stored
from tests.upkeep.test_commands import run
from tests.upkeep.test_retention import DEV
from toolledger.common.signed_notes import Checkpoint, PrivateKey, PublicKey
from toolledger.record.ledger import Report
from toolledger.record.proof import blocks
from toolledger.record.proof.sealing import Sealer
from toolledger.record.proof.verification import verify
from toolledger.record.upkeep.ageing import Ageing
from toolledger.record.upkeep.erasure import erase
from toolledger.record.upkeep.rescan.walk import rescan_all
from toolledger.store import audit
from toolledger.store.database import Database
from toolledger.store.journal.facts import all_journaled
from toolledger.store.notary import KEY_FILE, KEY_VARIABLE, Notary


async def changes_since(store, note):
    found = await verify(store.database, {"earlier": note})
    assert found.faults == []
    return found.histories[0].later_changes


async def test_an_erasure_is_on_the_record_and_leaves_nothing_to_test_a_guess_against(store):
    note = await Sealer(store.database).seal("default")
    before = {name: store.sql(f"SELECT * FROM {name}") for name in all_journaled()}
    bodies = {digest for (digest,) in store.sql("SELECT digest FROM artifact_payloads")}

    await erase(await store.services(), "default", user="dev-2", session_id=None, by="admin-1", dry_run=False)

    changes = await changes_since(store, note)
    assert changes["tool_calls", "removed", "erased"] == 1
    assert changes["ai_requests", "removed", "erased"] == 2
    await Sealer(store.database).seal("default")
    kept = {row["salt"] for name in all_journaled() for row in store.sql(f"SELECT salt FROM {name}")}
    gone = [(all_journaled()[name], row) for name, rows in before.items() for row in rows if row["salt"] not in kept]
    clues = bodies - {digest for (digest,) in store.sql("SELECT digest FROM artifact_payloads")}
    for table, row in gone:
        clues |= {row["salt"][6:], hashlib.sha256(table.content(row)).digest(), row.get("key") or row["salt"]}
    journal = b"".join(b"".join(blocks.unpacked(row[0])) for row in store.sql("SELECT entries FROM journal_blocks"))
    assert len(gone) > 5
    assert [clue for clue in (*clues, b"blueberry", b"dev-2", b"second") if clue in journal] == []


@pytest.mark.parametrize(("setting", "action"), [("max_body_age", "amended"), ("max_row_age", "removed")])
async def test_expiry_is_on_the_record(store, setting, action):
    note = await Sealer(store.database).seal("default")
    services = await store.services(f'[retention]\n{setting} = "1s"')

    await Ageing(store.database, services.config.retention).run()

    changes = await changes_since(store, note)
    assert (changes["tool_calls", action, "expired"], changes["ai_requests", action, "expired"]) == (3, 4)


async def test_a_rescan_is_on_the_record(store):
    note = await Sealer(store.database).seal("default")
    services = await store.services("[scanning.secret_patterns]\nfruit = 'apric[o]t'\n")

    await rescan_all(services, by="admin-1", dry_run=False, on_progress=id)

    amended = {kind for kind, *what in await changes_since(store, note) if what == ["amended", "rescanned"]}
    assert amended >= {"tool_calls", "plugin_usage_events", "ai_requests"}


async def test_nodes_seal_one_history_while_it_is_written_and_verified(store):
    services = await store.services()
    other = Notary.temporary()
    store.database.notary.trust([other.key.public])

    async def record():
        for number in range(150):
            await services.ledger.record(
                DEV, Report([hooked(number, call_id=f"c{number // 2}", text=str(number // 2))])
            )

    async def seal(database):
        async with database.transaction() as connection:
            await audit.record(connection, "default", "admin-1", "export")
        return await Sealer(database).seal("default")

    notes, recording = [], asyncio.create_task(record())
    async with Database(store.url, other) as second:
        while not recording.done():
            *new, faults = await asyncio.gather(seal(store.database), seal(second), store.faults())
            assert faults == ""
            notes += new
    await recording

    assert await store.faults(*notes) == ""
    assert len(Counter(Checkpoint.in_note(note).origin for note in notes)) == 1


def test_the_key_is_private_and_never_in_the_database(recorded):
    file = recorded.data_dir / KEY_FILE
    key = PrivateKey.parse(file.read_text(), "the key")

    assert file.stat().st_mode & 0o077 == 0
    assert key.as_text().rpartition("+")[2][-20:] not in everything_stored(recorded)
    assert repr(bytes(key._key))[2:-1] not in everything_stored(recorded)


def test_another_nodes_key_is_a_warning_until_the_keys_are_named(recorded, databases, tmp_path):
    elsewhere = "--data-dir", tmp_path, "--database-url", databases.copy_of(recorded.database_url)
    key = run(recorded, "checkpoint", "--key").strip()

    unnamed = toolledger("verify", *elsewhere)
    wrong = toolledger("verify", *elsewhere, "--key", PrivateKey.of("toolledger").public)
    shared = toolledger("verify", *elsewhere, env={KEY_VARIABLE: (recorded.data_dir / KEY_FILE).read_text()})

    assert (unnamed.returncode, f"the key {key} also wrote" in unnamed.stderr) == (0, True)
    assert (wrong.returncode, f"the key {key} wrote" in wrong.stdout) == (1, True)
    assert (shared.returncode, shared.stderr) == (0, "")


@pytest.mark.slow
def test_a_backup_and_its_restore_verify_and_are_on_the_record(tmp_path):
    dump, before, after = tmp_path / "dump", tmp_path / "before", tmp_path / "after"
    with Server(tmp_path / "old") as old:
        report(old, "first")
        before.write_text(run(old, "checkpoint"))
        run(old, "backup", dump)
        after.write_text(run(old, "checkpoint"))
        assert PublicKey.parse(run(old, "checkpoint", "--key")).has_signed_note(after.read_text())
        assert old.sql("SELECT FROM audit_events WHERE action = 'backup'")
    new = Server(tmp_path / "new")
    assert toolledger("restore", dump, "--data-dir", new.data_dir).returncode == 0

    with new:
        report(new, "second")
        eventually(lambda: not new.sql("SELECT FROM journal_pending"))

        assert "Since the checkpoint:\n" in run(new, "verify", "--checkpoint", before)
        assert new.sql("SELECT FROM audit_events WHERE action = 'restore'")
        lost = new.cli("verify", "--checkpoint", after)
        assert (lost.returncode, str(after) in lost.stdout) == (1, True)
