"""What someone with SQL access does to a store, and what `verify` then says."""

import pytest

from tests.upkeep.test_commands import PATTERN
from toolledger.common.signed_notes import Checkpoint
from toolledger.record.proof import blocks, snapshot, verification
from toolledger.record.proof.sealing import Sealer
from toolledger.record.upkeep.ageing import Ageing
from toolledger.record.upkeep.erasure import erase
from toolledger.store import audit, journal
from toolledger.store.bodies import _checksum
from toolledger.store.database import Database
from toolledger.store.journal.facts import all_journaled
from toolledger.store.migrate import migrate

SHELL = "tool = 'Bash'"
SHELL_ID = f"SELECT id FROM tool_calls WHERE {SHELL}"


async def note_something(database, detail="something"):
    async with database.transaction() as connection:
        await audit.record(connection, "default", "admin-1", "export", detail)


async def seal(store):
    return await Sealer(store.database).seal("default")


async def test_an_untouched_store_is_sound(store):
    assert await store.faults(await seal(store)) == ""


@pytest.mark.parametrize(
    ("table", "where", "edit"),
    [
        ("tool_calls", SHELL, "input_summary = 'ls'"),
        ("tool_calls", SHELL, "tool = 'Read'"),
        ("tool_calls", SHELL, "user_name = 'dev-2'"),
        ("tool_calls", SHELL, "ran_at = ran_at + interval '1 microsecond'"),
        ("tool_calls", SHELL, "verdict = 'warn'"),
        ("tool_calls", SHELL, "duration_ms = 0"),
        ("tool_calls", SHELL, "skill = 'deploy'"),
        ("tool_calls", SHELL, "ran_inside = true"),
        ("tool_calls", SHELL, "parent_id = id"),
        ("tool_calls", SHELL, "effects = NULL"),
        ("tool_calls", SHELL, "sightings = 'nonsense'"),
        ("tool_calls", SHELL, f"sightings = (SELECT sightings FROM tool_calls WHERE NOT {SHELL} LIMIT 1)"),
        ("tool_calls", SHELL, "salt = new_salt()"),
        ("plugin_usage_events", "kind = 'prompt'", "text_excerpt = 'be careful'"),
        ("ai_requests", "true", "model = 'another'"),
        ("findings", "true", "severity = 'none'"),
        ("audit_events", "true", "actor = 'someone'"),
    ],
)
async def test_a_changed_row_is_named(store, table, where, edit):
    id = store.one(f"UPDATE {table} SET {edit} WHERE id = (SELECT id FROM {table} WHERE {where} LIMIT 1) RETURNING id")

    assert f"{id} was changed" in await store.faults()


@pytest.mark.parametrize("table", ["tool_calls", "plugin_usage_events", "ai_requests", "findings", "audit_events"])
async def test_a_removed_row_and_an_added_one_are_named(store, table):
    old = store.one(f"SELECT id FROM {table} LIMIT 1")
    new = store.one(f"UPDATE {table} SET id = gen_random_uuid() WHERE id = '{old}' RETURNING id")

    faults = await store.faults()

    assert f"{new} was added without an entry" in faults
    assert f"{old}, last written on" in faults


async def test_a_changed_list_of_messages_is_found(store):
    store.sql("UPDATE ai_request_nodes SET messages = substr(messages, 33) || substr(messages, 1, 32)")

    assert "the message list" in await store.faults()


async def test_a_changed_body_is_named_with_its_call(store):
    store.sql(
        f"""UPDATE artifact_payloads SET body = '{{"command":"ls"}}'
            WHERE digest = (SELECT input_digest FROM tool_calls WHERE {SHELL})"""
    )

    assert f"does not match its digest; the call {store.one(SHELL_ID)} shows it" in await store.faults()


async def test_a_chunk_with_a_fresh_checksum_is_found(store):
    [(digest, data)] = store.sql("SELECT digest, data FROM artifact_payload_chunks WHERE number = 1 LIMIT 1")
    data = data.replace(b"x", b"y")
    async with store.database.transaction() as connection:
        statement = "UPDATE artifact_payload_chunks SET data = $2, checksum = $3 WHERE digest = $1 AND number = 1"
        await connection.execute(statement, digest, data, _checksum(digest, 1, data))

    assert f"{digest.hex()} does not match its digest" in await store.faults()


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ("UPDATE conversation_facts SET calls = 99", "the counts of the conversation"),
        ("UPDATE session_places SET project = 'another'", "the starting place"),
        ("UPDATE review_items SET status = 'accepted'", "the review item"),
        ("UPDATE review_items SET harm = 0", "the review item"),
        ("DELETE FROM review_items", "the review item"),
        ("DELETE FROM review_occurrences", "the review occurrence"),
        ("DELETE FROM alert_events", "the alert event"),
        ("UPDATE alert_deliveries SET state = 'sent'", "the alert delivery"),
        ("INSERT INTO relayed_usage VALUES ('default', 1, gen_random_uuid(), gen_random_uuid())", "the usage pairing"),
        ("INSERT INTO period_usage VALUES ('default', 0, 15, 0, gen_random_uuid())", "cost of some periods"),
        ("UPDATE effect_targets SET tree = 1 WHERE kind = 'file'", "the file with the key"),
        ("UPDATE effect_targets SET files = 9 WHERE kind = 'folder'", "the folder with the key"),
        ("DELETE FROM effect_keys", "taken out of the lists of its effects"),
        ("DELETE FROM effect_targets WHERE kind = 'program'", "the program with the key"),
        ("UPDATE effect_targets SET name = 'ls' WHERE name = 'rm'", "the program with the key"),
        ("UPDATE effect_targets SET calls = 2 WHERE kind = 'file'", "the file with the key"),
    ],
)
async def test_a_change_to_what_pages_count_and_list_is_found(store, edit, fault):
    store.sql(edit)

    assert fault in await store.faults()


async def test_an_erasure_whose_audit_event_was_deleted_is_found(store):
    await erase(await store.services(), "default", user=None, session_id="first", by="admin-1", dry_run=False)
    assert await store.faults() == ""

    id = store.one("DELETE FROM audit_events WHERE action = 'erasure' RETURNING id")

    assert f"the audit event {id}" in await store.faults()


async def test_a_call_that_was_moved_into_the_way_of_an_erasure_is_found(store):
    id = store.one(f"UPDATE tool_calls SET user_name = 'dev-2' WHERE {SHELL} RETURNING id")

    await erase(await store.services(), "default", user="dev-2", session_id=None, by="admin-1", dry_run=False)

    assert store.sql(SHELL_ID) == []
    assert f"{id} had been changed without an entry" in await store.faults()


async def test_one_fault_does_not_hide_a_renamed_program_and_calls_come_first(store):
    store.sql("UPDATE alert_events SET harm = 0", "UPDATE effect_targets SET name = 'ls' WHERE name = 'rm'")
    assert "the program with the key" in await store.faults()

    store.sql(f"UPDATE tool_calls SET reason = 'edited' WHERE {SHELL}")

    assert (await store.faults()).startswith(f"default: the call {store.one(SHELL_ID)} was changed")


async def test_a_changed_title_is_named_by_its_conversation(store):
    id = store.one("UPDATE conversation_facts SET title = 'Harmless' WHERE session_id = 'first' RETURNING id")

    assert await store.faults() == f"default: the title and times of the conversation {id} differ from a fresh count"


async def test_a_later_rewrite_does_not_cover_an_edit(store):
    store.sql(f"UPDATE tool_calls SET client = 'codex' WHERE {SHELL}")
    services = await store.services(f'[retention]\nmax_body_age = "1s"\n{PATTERN}')

    await Ageing(store.database, services.config.retention).run()

    assert store.one(f"SELECT body_missing FROM tool_calls WHERE {SHELL}") == "expired"
    assert f"{store.one(SHELL_ID)} had been changed without an entry" in await store.faults()


@pytest.mark.parametrize("sealed", [False, True])
async def test_an_amendment_under_another_key_is_found(store, sealed):
    async with Database(store.url) as stranger, stranger.transaction() as connection:
        await journal.update(connection, "tool_calls", "input_summary = 'ls'", SHELL)
    if sealed:
        assert f"relies on {stranger.notary.key.public}\n" in await seal(store)

    assert f"the key {stranger.notary.key.public} wrote to the journal" in await store.faults()


@pytest.mark.parametrize("sealed", [False, True])
async def test_an_amendment_in_our_keys_name_is_found(store, sealed):
    async with Database(store.url) as stranger, stranger.transaction() as connection:
        await journal.update(connection, "tool_calls", "input_summary = 'ls'", SHELL)
    store.sql(f"UPDATE journal_pending SET signer = '{store.database.notary.key.public}'")
    if sealed:
        await seal(store)

    faults = await store.faults()

    assert f"{store.one(SHELL_ID)} was changed" in faults
    assert ("no key had signed" if sealed else "not signed by any key") in faults


async def test_a_row_brought_back_with_a_copy_of_its_entry_is_found(store):
    await note_something(store.database, "twice")
    store.sql("CREATE TABLE saved AS TABLE journal_pending", "CREATE TABLE rows AS TABLE audit_events")
    async with store.database.transaction() as connection:
        await journal.delete(connection, "audit_events", "detail = 'twice'")
    await seal(store)

    store.sql("INSERT INTO journal_pending TABLE saved", "INSERT INTO audit_events TABLE rows ON CONFLICT DO NOTHING")

    assert "brought back by a copy" in await store.faults()


async def test_starting_adoption_again_lets_no_row_in(store):
    id = store.one("INSERT INTO audit_events VALUES ('default', gen_random_uuid(), 'a', 'b', 'c') RETURNING id")
    store.sql("INSERT INTO journal_adoption VALUES ('', NULL)")

    await migrate(store.database)

    assert f"{id} was adopted again" in await store.faults()


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE journal_blocks SET entries = substr(entries, 2)",
        "UPDATE journal_blocks SET root = sha256(root)",
        "DELETE FROM journal_blocks",
        "DELETE FROM journal_heads",
        "UPDATE journal_heads SET checkpoint = replace(checkpoint, 'toolledger/', 'toolledger/0')",
    ],
)
async def test_a_changed_journal_is_found(store, edit):
    store.sql(edit)

    assert "the journal" in await store.faults()


async def test_sealing_over_a_changed_journal_says_so_in_every_later_checkpoint(store):
    store.sql("DELETE FROM journal_heads")

    notes = [await seal(store), await note_something(store.database) or await seal(store)]

    assert [Checkpoint.in_note(note).extensions for note in notes] == [(blocks.BROKEN,)] * 2
    assert "the sealer found the journal tampered with" in await store.faults()


async def test_a_rollback_and_a_rewritten_history_are_found_by_an_earlier_checkpoint(store):
    tables = ("journal_heads", "journal_blocks", "audit_events")
    store.sql(*(f"CREATE TABLE old_{table} AS TABLE {table}" for table in tables))
    await note_something(store.database, "what happened")
    earlier = await seal(store)
    store.sql(*(step for one in tables for step in (f"DELETE FROM {one}", f"INSERT INTO {one} TABLE old_{one}")))
    assert "it was rolled back" in await store.faults()  # by the checkpoint in the data directory

    store.database.notary.file_of("default").unlink()  # now the owner has the machine, and so the key
    assert await store.faults() == ""
    assert "it was rolled back" in await store.faults(earlier)

    await note_something(store.database, "what they would like")
    await seal(store)
    assert await store.faults() == ""
    assert "the history was rewritten" in await store.faults(earlier)


async def test_a_rollback_stays_on_the_record_when_the_server_goes_on(store):
    store.sql(*(f"DELETE FROM {table}" for table in ("journal_heads", "journal_blocks", *all_journaled())))

    await seal(store)

    assert "it had been rolled back or rewritten" in await store.faults()
    assert len(list(store.data_dir.rglob("*.former"))) == 1


async def test_processes_find_the_same_as_one(store, monkeypatch):
    store.sql(f"UPDATE tool_calls SET tool = 'Read' WHERE {SHELL}", "DELETE FROM artifact_payload_chunks")
    alone = await store.faults()
    monkeypatch.setattr(verification, "ROWS_A_SHARD", 2)
    monkeypatch.setattr(snapshot.os, "cpu_count", lambda: 2)

    assert sorted((await store.faults()).split("\n")) == sorted(alone.split("\n")) != [""]
