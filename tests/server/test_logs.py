import json
import logging
import secrets

from toolledger.common.locations import cache_dir
from toolledger.rules.scanning import Scanner, ScanSettings
from toolledger.server.logs import LogFormat


def test_a_secret_in_an_exception_does_not_reach_the_log():
    password = secrets.token_hex(12)
    error = ValueError(f"cannot read postgresql://app:{password}@db.internal/orders")
    record = logging.makeLogRecord({"msg": "failed", "levelname": "ERROR", "exc_info": (ValueError, error, None)})
    formatter = LogFormat(as_json=True)
    formatter.redact = Scanner(ScanSettings(), fingerprint_key=b"k" * 32, cache_dir=cache_dir() / "rules").redact

    line = formatter.format(record)

    assert "ValueError: cannot read" in json.loads(line)["message"]
    assert password not in line
