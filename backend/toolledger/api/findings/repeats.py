"""Each sighting of a call has findings of its own. These conditions let lists show what was found once."""

from typing import Any

from sqlalchemy import ColumnElement, and_, case, or_
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from toolledger.api.findings.filters import FindingFilter
from toolledger.store.tables.findings import FindingRow

_OWN: Any = FindingRow


def is_a_place() -> ColumnElement[bool]:
    """A secret's first finding in a call, or one outside calls."""
    other: Any = aliased(FindingRow)
    is_same = other.fingerprint == _OWN.fingerprint
    return and_(_none(other, _earlier_in_call(other), is_same), _is_beside_calls(other, is_same))


def is_no_repeat(where: FindingFilter) -> ColumnElement[bool]:
    """No earlier sighting that the filter matches found the same in the same body."""
    other: Any = aliased(FindingRow)
    matches = list(where.conditions(other))
    elsewhere = (_earlier_in_call(other), other.subject == _OWN.subject, other.owner_id != _OWN.owner_id, *matches)
    same_secret = other.fingerprint == _OWN.fingerprint
    same_rule = and_(other.fingerprint.is_(None), other.scanner == _OWN.scanner, other.rule == _OWN.rule)
    return case(
        (_OWN.fingerprint.is_(None), _none(other, *elsewhere, same_rule)),
        else_=and_(_none(other, *elsewhere, same_secret), _is_beside_calls(other, same_secret, *matches)),
    )


def _earlier_in_call(other: Any) -> ColumnElement[bool]:
    return and_(other.call_id == _OWN.call_id, other.id < _OWN.id)


def _is_beside_calls(other: Any, *same: ColumnElement[bool]) -> ColumnElement[bool]:
    """A gateway request reports all that it carries, its calls' inputs and results included."""
    in_its_call = (other.request_id == _OWN.request_id, other.call_id.is_not(None))
    return or_(col(FindingRow.call_id).is_not(None), _none(other, *in_its_call, *same))


def _none(other: Any, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """As a subquery it is one probe for each row of a page. NOT EXISTS may be planned as a join of the whole table."""
    found = select(other.id).where(other.workspace == _OWN.workspace, *conditions).correlate(FindingRow)
    return found.limit(1).scalar_subquery().is_(None)
