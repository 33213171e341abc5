"""Devices and their silences under erasure, expiry, rescans and a restore, with the followers run by hand."""

from datetime import UTC, datetime, timedelta

from tests.api.agents import sighting
from tests.devices.conftest import FRIDAY, Fleet
from tests.support.postgres import sql
from tests.upkeep.test_commands import PATTERN
from tests.upkeep.test_retention import DEV, faults, rows
from toolledger.common.places import Place
from toolledger.record.followers.devices.follower import devices_job
from toolledger.record.followers.devices.saving import save_waiting_notes
from toolledger.record.followers.review.follower import review_job
from toolledger.record.upkeep.ageing import Ageing
from toolledger.record.upkeep.erasure import erase
from toolledger.record.upkeep.rescan.walk import rescan_all
from toolledger.store.backup import load_backup, write_backup
from toolledger.web.device_notes import DeviceNote

HELD = "SELECT user_name, machine FROM devices UNION ALL SELECT user_name, machine FROM silences"
ITEMS = "SELECT subject FROM review_items WHERE kind = 'silent'"


async def fall_silent(services, user="dev-1", machine="laptop", at=FRIDAY):
    fleet, items = Fleet(None, services, "default"), len(await rows(services, ITEMS))
    await fleet.record(sighting(at=at, place=Place(cwd="/work", machine=machine)), user=user)
    await fleet.worked_until(at, user=user, machine=machine)
    await fleet.listen(at, at + timedelta(days=7))
    while len(await rows(services, ITEMS)) == items:
        await review_job(services).run()


async def test_an_erasure_takes_a_users_devices_and_their_items(services_with):
    services = await services_with()
    await fall_silent(services)
    await fall_silent(services, "dev-2")
    services.device_notes.add(DEV, DeviceNote(user="dev-1", at=datetime.now(UTC), machine="laptop"))

    await erase(services, "default", user="dev-1", session_id=None, by="admin-1", dry_run=False)
    await save_waiting_notes(services)
    await devices_job(services).run()

    assert await rows(services, HELD) == [("dev-2", "laptop")] * 2
    assert await rows(services, ITEMS) == [("device",)]
    assert await faults(services) == []


async def test_a_sessions_erasure_takes_a_device_only_with_its_users_last_call(services_with):
    services = await services_with()
    await fall_silent(services)
    await fall_silent(services, "dev-2")
    await Fleet(None, services, "default").record(sighting(session_id="another"), user="dev-2")

    await erase(services, "default", user=None, session_id="session-1", by="admin-1", dry_run=False)

    assert await rows(services, HELD) == [("dev-2", "laptop")] * 2


async def test_they_expire_with_other_rows(services_with):
    services = await services_with('[retention]\nmax_row_age = "10d"\n')
    await fall_silent(services)
    await Fleet(None, services, "default").heard(datetime.now(UTC), user="dev-2")

    await Ageing(services.database, services.config.retention).run()

    assert (await rows(services, HELD), await rows(services, ITEMS)) == ([("dev-2", "laptop")], [])
    assert await faults(services) == []


async def test_a_rescan_redacts_a_machines_name(services_with):
    await fall_silent(await services_with(), machine="box badge-12-abc")
    services = await services_with(PATTERN)

    await rescan_all(services, by="admin-1", dry_run=False, on_progress=lambda tally: None)
    await devices_job(services).run()

    device, silence = await rows(services, HELD)
    assert device == silence
    assert "badge-12" not in device[1]
    assert await faults(services) == []


async def test_a_backup_holds_them(services_with, databases, tmp_path):
    await fall_silent(services := await services_with())

    write_backup(services.database.url, tmp_path / "backup")
    load_backup(tmp_path / "backup", restored := databases.empty())

    assert [tuple(row) for row in sql(restored, HELD)] == [("dev-1", "laptop")] * 2
