"""Checking an evidence file with nothing but a public key."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from hashlib import sha256

import msgspec

from toolledger.common import merkle
from toolledger.common.signed_notes import Checkpoint, PublicKey, signer_of, text_of
from toolledger.record.proof.evidence.file import Fact, statement_about, taken_apart
from toolledger.record.proof.wording import in_utc, noun_of, row_name
from toolledger.store.journal.entries import decode_entry
from toolledger.store.journal.facts import SALT_BYTES, digest_of


def check_evidence(file: bytes, keys: Collection[PublicKey]) -> tuple[list[str], list[str]]:
    """What it holds, and its faults."""
    signed, note, evidence = taken_apart(file)
    faults = []
    if not signer_of(note, keys):
        faults.append("the file is not signed by this key")
    elif text_of(note) != statement_about(signed):
        faults.append("the file was changed after it was signed")
    if not ((checkpoint := Checkpoint.in_note(evidence.checkpoint)) and signer_of(evidence.checkpoint, keys)):
        return [], [*faults, "its checkpoint is not signed by this key"]
    faults += [fault for fact in evidence.facts for fault in _faults_of(fact, checkpoint)]
    faults += [
        f"the body {digest} does not match its digest"
        for digest, body in evidence.bodies.items()
        if sha256(body.encode()).hexdigest() != digest
    ]
    kinds = Counter(noun_of(fact.kind) for fact in evidence.facts)
    summary = [
        f"{evidence.subject}, written by {evidence.made_by} on {in_utc(evidence.made_at)}",
        ", ".join([*(f"{noun}s: {count:,}" for noun, count in kinds.items()), f"bodies: {len(evidence.bodies):,}"]),
        f"Under the checkpoint of {checkpoint.size:,} entries of {checkpoint.origin}",
        *(f"  which {line}" for line in checkpoint.extensions),
    ]
    if adopted := sum(fact.adopted_at is not None for fact in evidence.facts):
        summary.append(f"Rows older than the journal, and proven only from the upgrade on: {adopted:,}")
    return summary, faults


def _faults_of(fact: Fact, checkpoint: Checkpoint) -> Iterator[str]:
    entry = None
    with suppress(msgspec.DecodeError):
        entry = decode_entry(fact.entry)
    if not entry or merkle.root_by_path(fact.entry, fact.number, checkpoint.size, fact.path) != checkpoint.root:
        yield f"the entry {fact.number:,} is not under the checkpoint"
    elif (entry.kind, entry.digest, SALT_BYTES) != (
        fact.kind,
        digest_of(fact.salt, fact.content.encode()),
        len(fact.salt),
    ):
        yield f"{row_name(entry.kind, entry.id)} differs from its entry"
