import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crewgate.base.errors import CrewgateError
from crewgate.memory.chunking import STRATEGIES, ChunkSettings, passages, tokens_in
from crewgate.memory.knowledge import DocumentSet, KnowledgeBase, Wanted, cited
from crewgate.memory.sources import read_collection
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot

GUIDE = "# Keys\n\nKeys rotate every 90 days.\n\n# Billing\n\nInvoices are sent monthly.\n"
DOCUMENTS = {"guide.md": GUIDE, "cache.md": "The cache holds eight keys.", "fr.md": "Sécurité"}
KNOWLEDGE = KnowledgeBase({"docs": DocumentSet(DOCUMENTS, ChunkSettings("markdown", 16, 0))})


def citations(query, **limits):
    return [each.citation for each in KNOWLEDGE.excerpts(query, [Wanted("docs", **limits)])]


def test_excerpts_are_ranked_and_cite_their_lines():
    assert citations("rotation of a key") == ["guide.md:1-3", "cache.md:1-1"]
    assert citations("sendInvoice") == ["guide.md:5-7"]
    assert citations("SECURITE") == ["fr.md:1-1"]
    assert citations("what is the weather") == []


@pytest.mark.parametrize("limit", [{"top_k": 1}, {"min_score": 0.9}, {"max_context_tokens": 20}])
def test_each_limit_drops_the_weaker_excerpt(limit):
    assert citations("rotation of a key", **limit) == ["guide.md:1-3"]


@pytest.mark.parametrize("limit", range(1, 40, 3))
def test_excerpts_never_exceed_their_tokens(limit):
    found = KNOWLEDGE.excerpts("keys", [Wanted("docs", max_context_tokens=limit)])

    assert tokens_in(cited(found)) <= limit
    assert found or limit < 7


@settings(deadline=None)
@given(
    st.text("ab é鍵.#\n", max_size=200),
    st.builds(
        ChunkSettings, st.sampled_from(list(STRATEGIES)), st.integers(1, 20), st.integers(0, 30)
    ),
)
def test_passages_are_bounded_stand_where_they_say_and_lose_nothing(text, chunking):
    found = list(passages("a.md", text, chunking))

    for passage in found:
        assert tokens_in(passage.text) <= chunking.max_tokens
        last = passage.first_line + passage.text.count("\n")
        assert passage.text in "\n".join(text.split("\n")[passage.first_line - 1 : last])
    kept = iter("".join(passage.text for passage in found))
    assert all(character in kept for character in "".join(text.split()))


def test_overlap_repeats_the_end_of_a_passage():
    def texts(overlap):
        return [
            each.text
            for each in passages("a", "aa bb cc dd ee", ChunkSettings("fixed", 4, overlap))
        ]

    assert (texts(0), texts(1)) == (["aa bb cc dd", "ee"], ["aa bb cc dd", "dd ee"])


def read(repo, *sources):
    with Repository(repo.folder) as repository:
        tree = CommitSnapshot(repository, repository.commit("HEAD"))
        return read_collection(tree, "docs", sources, ChunkSettings())


def test_sources_are_the_committed_text_files(repo):
    repo.commit({"docs/a.md": "A", "docs/old/b.md": "B", "docs/c.bin": "\0", "other.md": "D"})
    (repo.folder / "docs/a.md").write_text("Not committed")

    found = read(repo, "./docs", "!docs/old/**").passages

    assert [(each.path, each.text) for each in found] == [("docs/a.md", "A")]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("doc/*.md", "matches no committed"),
        ("../docs", "without '..'"),
        ("https://example.invalid/a.md", "is a URL"),
    ],
)
def test_a_source_that_gives_nothing_is_an_error(repo, source, message):
    repo.commit({"docs/a.md": "A"})

    with pytest.raises(CrewgateError, match=f"rag collection 'docs'.*{message}"):
        read(repo, "docs", source)
