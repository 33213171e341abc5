"""Our trees and notes against what Go's `sumdb/tlog` and `sumdb/note` made: see `vectors.go`."""

import json
from base64 import b64decode
from pathlib import Path

import pytest
from asyncpg import Range

from toolledger.common import merkle
from toolledger.common.errors import BadInput
from toolledger.common.signed_notes import Checkpoint, PrivateKey, PublicKey
from toolledger.record.proof import blocks
from toolledger.record.proof.sealing import Sealer
from toolledger.store.database import Database
from toolledger.store.journal.entries import encode, signed_form
from toolledger.store.notary import Notary

VECTORS = json.loads((Path(__file__).parents[1] / "data" / "proof" / "vectors.json").read_text())
KEY = PrivateKey.parse(VECTORS["private"], "the vectors")
each_tree = pytest.mark.parametrize("tree", VECTORS["trees"], ids=lambda tree: tree["size"])


def leaves(size):
    return [encode(str(number)) for number in range(size)]


def paths_of(tree):
    return {int(index): list(map(b64decode, path)) for index, path in tree["paths"].items()}


def test_keys_are_spelled_as_go_spells_them():
    assert (KEY.as_text(), str(KEY.public)) == (VECTORS["private"], VECTORS["public"])
    assert PublicKey.parse(VECTORS["public"]) == KEY.public


@pytest.mark.parametrize(
    "text", ["", "toolledger", VECTORS["public"][:-1], "x" + VECTORS["public"], VECTORS["private"]]
)
def test_what_is_no_public_key_is_refused(text):
    with pytest.raises(BadInput, match="a public key looks like"):
        PublicKey.parse(text)


@each_tree
def test_roots_and_paths_are_gos(tree):
    ours = blocks.tree_of(leaves(tree["size"]))

    assert ours.root == b64decode(tree["root"])
    assert {index: ours.path(index) for index in paths_of(tree)} == paths_of(tree)


@each_tree
def test_gos_proofs_hold_only_for_their_own_leaf_and_place(tree):
    size, root = tree["size"], b64decode(tree["root"])
    for index, path in paths_of(tree).items():
        leaf = encode(str(index))

        assert merkle.root_by_path(leaf, index, size, path) == root
        assert merkle.root_by_path(leaf + b"x", index, size, path) != root
        assert merkle.root_by_path(leaf, index + 1, size, path) != root
        assert merkle.root_by_path(leaf, index, size, [*path, root]) is None


@each_tree
def test_notes_are_gos_byte_for_byte(tree):
    checkpoint = Checkpoint("toolledger/vectors/default", tree["size"], b64decode(tree["root"]))

    assert KEY.sign_note(checkpoint.text) == tree["note"]
    assert Checkpoint.in_note(tree["note"]) == checkpoint
    assert KEY.public.has_signed_note(tree["note"])
    assert not KEY.public.has_signed_note(tree["note"].replace("default", "other"))
    assert not PrivateKey.of("toolledger").public.has_signed_note(tree["note"])


async def test_the_sealer_reaches_gos_roots_across_blocks(database_url, workspace):
    sealed, roots = 0, []
    async with Database(database_url, Notary(KEY)) as database:
        for tree in VECTORS["trees"]:
            entries = encode([str(number) for number in range(sealed, tree["size"])])
            sealed = tree["size"]
            async with database.transaction() as connection:
                await connection.execute(
                    "INSERT INTO journal_pending VALUES ($1, DEFAULT, $2, $3, $4, $5)",
                    *(workspace, Range(empty=True), entries, str(KEY.public)),
                    KEY.sign(signed_form(workspace, entries)),
                )
            roots.append(Checkpoint.in_note(await Sealer(database).seal(workspace)).root)

    assert roots == [b64decode(tree["root"]) for tree in VECTORS["trees"]]
