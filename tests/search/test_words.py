"""Which spellings of a word find each other, and which do not."""

import pytest

from fleetbrain.retrieval.analysis import FIRST_VERSION, index_terms
from tests.helpers import agent, both_homes, run_json

NOTES = {
    "vitamin": "Oranges hold vitamin C.",
    "cpp": "The engine is written in C++17.",
    "mixed": "Bindings for C/C++ — café edition.",
    "csharp": "The launcher is in C#, on .NET.",
    "asp": "The site runs ASP.NET.",
    "fishing": "Mend the fishing net; see page#anchor, and a+b.",
    "notepad": "Edit it in Notepad++.",
    "bare": "Upgrade to 2.4.10 soon.",
    "prefixed": "The cluster runs v1.27.3 now.",
    "glued": "Use python3.11 on node v18.",
    "polish": "The office in Wrocław.",
    "nordic": "Søren Kjær flew to Þingvellir with Đorđe Işık.",
    "hebrew": "שָׁלוֹם עוֹלָם",
    "russian": "Мы отложили миграцию, нужен новый сервер.",
    "arabic": "قرأ الفريق الكتاب والبيانات ٢٠٢٤",
    "greek": "Οι δρόμοι της πόλης.",
    "hindi": "किताबों की दुकान",
    "power": "About 10⁶ cells.",
    "chinese": "服务用.NET8和F♯编写",
    "blood": "Type AB+ is given on Oʻahu.",
    "suffixed": "OpenSSH 9.6p1 has no TLSv5.7.",
    "plural": "الحل في السيارات والملفات",
}
FINDS = {
    "C": "vitamin mixed",
    "C++": "cpp mixed",
    '"c++"': "cpp mixed",
    "c#": "csharp",
    "csharp": "csharp",
    "C -C++": "vitamin",
    ".NET": "csharp asp chinese",
    '".NET 8"': "chinese",
    "launcher -.NET": "",
    "F#": "chinese",
    "B+": "",
    "oahu": "blood",
    "9.6": "suffixed",
    '"TLS 5.7"': "suffixed",
    "حل": "plural",
    "سيارة": "plural",
    "ملف": "plural",
    "anchor": "fishing",
    "notepad": "notepad",
    "v2.4.10": "bare",
    '"V2.4.10"': "bare",
    "1.27": "prefixed",
    "v1.27": "prefixed",
    "v1": "prefixed",
    "3.11": "glued",
    '"python 3.11"': "glued",
    "python3": "glued",
    "node 18": "glued",
    "wroclaw": "polish",
    "WROCŁAW": "polish",
    "soren kjaer thingvellir dorde isik": "nordic",
    "שלום": "hebrew",
    "миграция": "russian",
    "новая": "russian",
    "كتاب": "arabic",
    "فريق بيانات 2024": "arabic",
    "δρόμος": "greek",
    "किताब": "hindi",
    '"10^6"': "power",
    "106": "",
}


@both_homes
def test_spellings_that_meet_and_spellings_that_do_not(fake_services):
    brain = agent(fake_services, "ada")
    names = {brain.ingest_fragment(text).entry_id: name for name, text in NOTES.items()}
    found = {query: {names[hit.entry_id] for hit in brain.search_brain(query, mode="keyword")} for query in FINDS}
    assert found == {query: set(expected.split()) for query, expected in FINDS.items()}


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("C++", "cpp"),
        ("C#", "csharp"),
        (".net", "csharp"),
        ("F#", "chinese"),
        ("tls", "suffixed"),
        ("1", "prefixed"),
        ("wroclaw", "polish"),
        ("kjaer", "nordic"),
        ("שלום", "hebrew"),
        ("миграция", "russian"),
        ("كتاب", "arabic"),
    ],
)
def test_the_excerpt_shows_the_other_spelling(local, query, name):
    filler = "Nothing of note is on this line, but vitamin C.\n" * 20
    brain = agent(local, "ada")
    brain.ingest_fragment(f"{filler}{NOTES[name]}\n{filler}")
    [hit] = brain.search_brain(query, mode="keyword")
    assert NOTES[name] in hit.content


@both_homes
def test_a_versions_numbers_count_only_together(fake_services):
    brain = agent(fake_services, "ada")
    for text in ("Helm v1.27.3", "Helm v1.270", "Chart 27.1", "Step 1 of 27", "Agent v2.10.4", "Agent 2.4.10"):
        brain.ingest_fragment(text)
    for query, title in {"1.27": "Helm v1.27.3", "v2.4.10": "Agent 2.4.10"}.items():
        assert [hit.title for hit in brain.search_brain(query, mode="keyword")] == [title]


def test_search_tool_reads_words_alike(local, path):
    brain = agent(local, "ada")
    names = {brain.ingest_fragment(text).entry_id: name for name, text in NOTES.items()}
    for query, name in {"C#": "csharp", "wroclaw": "polish", "v2.4.10": "bare", "миграция": "russian"}.items():
        assert names[run_json("search", path, query, program="search-tool")["results"][0]["entry_id"]] == name


def test_the_first_version_stays_as_released():
    terms = index_terms("C++ v1.27 Wrocław миграцию новый .NET", version=FIRST_VERSION)
    assert terms == ["c", "v1", "27", "wrocław", "миграцию", "новыи", "net", "_", "v1_27"]
