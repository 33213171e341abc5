from uuid import UUID

from hypothesis import given, settings
from hypothesis import strategies as st

from toolledger.record.followers.search.id_arrays import as_array, as_list, pack_ids, unpack_ids
from toolledger.record.followers.search.postings import Builder, Segment, documents_with, merged
from toolledger.record.followers.search.words import Document, Search, document_of

WORDS = st.sampled_from(["a", "ab", "abc", "abcd", "abd", "zzz", "0", "10", "é", "été", "東", "getUserById", "user"])
TEXTS = st.lists(st.lists(WORDS, max_size=6).map(" ".join), max_size=2)
SEARCHES = st.lists(st.lists(WORDS, min_size=1, max_size=3).map("/".join), min_size=1, max_size=2).map(" ".join)
IDS = st.integers(0, 40).map(lambda number: UUID(int=number << 60))


def stored(texts_by_id):
    builder = Builder()
    builder.add(Document(id, id, document_of(texts)) for id, texts in texts_by_id.items())
    segment = builder.segment()
    ids, conversations = (unpack_ids(pack_ids(column)) for column in (segment.ids, segment.conversations))
    return Segment.of_blocks(ids, conversations, [block.data for block in segment.blocks()])


def found_in(segment, search):
    blocks = [block.data for block in segment.blocks()]
    return as_list(segment.ids[documents_with(search.terms, [blocks] * len(search.terms), [])])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.dictionaries(IDS, TEXTS, min_size=2), st.sets(IDS), SEARCHES)
def test_merged_segments_find_what_a_reading_finds_and_keep_no_word_of_the_dead(texts, dead, text):
    search, halves = Search.of(text), [dict(list(texts.items())[start::2]) for start in (0, 1)]
    alive = {id: document_of(texts[id]) for id in sorted(texts.keys() - dead)}

    segment = merged([(stored(half), [n for n, id in enumerate(sorted(half)) if id in dead]) for half in halves])

    assert (segment is None) == (not alive)
    if segment:
        found, matching = found_in(segment, search), [id for id, words in alive.items() if search.matches(words)]
        assert as_list(segment.ids) == as_list(segment.conversations) == list(alive)
        assert segment.words == sorted({word for words in alive.values() for word in words} - {b"|"})
        assert found == matching if search.is_plain else set(found) >= set(matching)


def test_a_phrase_rules_out_most_documents_that_only_have_its_words():
    segment = stored({UUID(int=n): [f"connection w{n} reset"] for n in range(1000)})

    assert len(found_in(segment, Search.of("connection reset"))) == 1000
    assert len(found_in(segment, Search.of('"connection reset"'))) < 50


def test_a_word_may_be_in_every_document_of_the_largest_segment():
    ids = [UUID(int=n) for n in range(1 << 16)]
    segment = stored({id: ["same"] for id in ids})

    assert as_array(found_in(merged([(segment, [0])]), Search.of("same"))).tobytes() == as_array(ids[1:]).tobytes()
