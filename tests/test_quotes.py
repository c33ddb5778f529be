"""A quote matches through typography and markup, and never through meaning."""

import json
from pathlib import Path

import pytest
from conftest import assert_complete

from deep_research.quotes import check_note
from deep_research.shapes import Learning, Note, Page
from deep_research.support.links import deep_link
from deep_research.support.pages import GAP

FAR = "Something else is said here. " * 5


def check(quote, *texts, claim="So."):
    pages = [
        Page(url=f"https://a.org/{n}", title="A", text=it) for n, it in enumerate(texts)
    ]
    return check_note(Note(quote=quote, claim=claim), pages)


@pytest.mark.parametrize(
    "typed, page",
    [
        ("“the **TIDE**\u00a0rose by 25 metres”", "The tide rose by 25 metres."),
        ("It's a well known ﬁgure - really", "It’s a well-known figure—really."),
        ("-40 °C is the lowest temperature", "–40 °C is the lowest temperature."),
        ("40 °C is the lowest temperature", "−40 °C is the lowest temperature."),
        ("5 mg is the daily amount", "≤5 mg is the daily amount."),
        ("> 5% of the patients slept", "> 5% of the patients slept."),
        (
            "vaccines cause this illness",
            "It is not true that vaccines cause this illness.",
        ),
        ("The drug is […] safe for children", "The drug is not safe for children."),
        (
            "The drug is ... safe here",
            f"The drug is {'as many say, ' * 9}not safe here.",
        ),
        ("The author is Nathaniel", "The author is Nathaniel J. Smith, e.g. here."),
        (
            "the drug cures cancer",
            "No sign (Lee et al. 2020) that the drug cures cancer.",
        ),
        ("40 Prozent sind betroffen", "Nicht ca. 40 Prozent sind betroffen."),
        ("Lee says it is safe", "Not even Prof. Lee says it is safe."),
        ("CO2 rose sharply, and then fell", "CO₂ rose sharply,[1] and[^a] then fell."),
        ("潮汐表由海洋局编制", "潮汐表由海洋局编制。"),
        ("lines that are hard wrapped", "These lines that\nare hard wrapped."),
    ],
)
def test_a_quote_is_kept_as_the_pages_whole_sentence(typed, page):
    assert check(typed, f"Before.\n\n{page}\n\nAfter.").quote == page


@pytest.mark.parametrize(
    "typed, page",
    [
        ("The safe dose is 15 mg a day", "The safe dose is 1.5 mg a day."),
        ("The safe dose is 5 mg a day", "The safe dose is .5 mg a day."),
        ("5 mg a day is the safe dose", "1.5 mg a day is the safe dose."),
        ("Growth was 3.2% last year", "Growth was -3.2% last year."),
        ("It is safe when x > 5 holds", "It is safe when x < 5 holds."),
        ("It is safe when x = 5 holds", "It is safe when x != 5 holds."),
        ("It is written in C# today", "It is written in C++ today."),
        ("The limit is 104 cells a litre", "The limit is 10⁴ cells a litre."),
        ("It costs $500 for a year", "It costs €500 for a year."),
        ("The drug is safe for children", "The drug is not safe for children."),
        ("safe for young children", "It is unsafe for young children."),
        ("The tide rose. It fell again.", f"The tide rose.{GAP}It fell again."),
        ("The price is total * discount", "The price is total - discount."),
        ("It runs if (ready) holds", "It runs if (!ready) holds."),
        ("The dose is 1-5 mg a day", "The dose is 1·5 mg a day."),
        ("The tide", "The tide rose."),
        ("", "The tide rose."),
    ],
)
def test_a_quote_that_says_something_else_is_dropped(typed, page):
    assert check(typed, page) is None


def test_excerpts_are_joined_in_the_pages_order_and_only_within_a_page():
    page = f"Status: Final.\n\n{FAR}The tide rose high. It did not last. It fell again."
    quote = check(
        "The tide rose high. […] It fell again. [...] Status: Final", page
    ).quote
    assert (
        quote
        == "Status: Final. […] The tide rose high. It did not last. It fell again."
    )
    assert check("The tide rose high […] Another page", page, "Another page") is None


def test_an_exact_match_is_preferred():
    assert (
        check(
            "The plant gives 5 MW", "The plant gives 5 mW", "The plant gives 5 MW"
        ).url[-1]
        == "1"
    )
    both = f"A plant gives 5 mW now. {FAR}B plant gives 5 MW now."
    assert check("plant gives 5 MW now", both).quote == "B plant gives 5 MW now."


def test_of_pages_with_the_same_words_the_one_that_the_claim_names_is_cited():
    text = "It has no point-in-time recovery."
    pages = [
        Page(url=plan, title=f"The {plan} plan", text=text) for plan in ("Basic", "Pro")
    ]
    assert check_note(Note(quote=text, claim="Pro lacks it."), pages).url == "Pro"


def test_an_empty_cell_keeps_its_column():
    table = "| | Basic | Pro |\n|---|---|---|\n| Single sign-on | | Yes |"
    quote = check("Basic Pro […] Single sign-on Yes", table).quote
    assert quote == "– | Basic | Pro\n• Single sign-on | – | Yes"


def test_a_quote_is_free_of_markup():
    assert (
        check("Terms of office […] Two", "Terms of office\n~~~~\n\nTwo").quote
        == "Terms of office\n• Two"
    )
    page = "## Limits\n\n| Port | `depth` |\n|---|---|\n| Dover | 7 |"
    page += "\n\n- One item\n\n> Said."
    quote = check("Limits Port depth […] Dover 7 One item Said", page).quote
    assert quote == "Limits\n• Port | depth\n• Dover | 7\n• One item\n• Said."


@pytest.mark.parametrize(
    "claim, stands",
    [
        ("The tower is 830 metres tall.", False),
        ("It weighs 73005 tonnes.", False),
        ("Der Turm wiegt 7.300,50 Tonnen.", True),
        ("La tour pèse 7 300,5 tonnes.", True),
        ("塔は330メートルです。", True),
        ("Tower B12 is 330 metres tall.", True),
        ("It is -330 metres tall.", False),
        ("It is .330 metres tall.", False),
        ("It costs USD900.", False),
        ("It was 0.5 metres shorter in 2021.", True),
        ("", False),
    ],
)
def test_a_claim_with_a_number_that_is_not_on_its_page_gives_way(claim, stands):
    sentence = "The tower is 330 metres tall."
    learning = check(
        sentence,
        f"{sentence} It weighs 7,300.5 tonnes. On 05.03.2021: .5 less",
        claim=claim,
    )
    assert learning.claim == (claim if stands else sentence)


@pytest.mark.parametrize("follow_ups", ["none", "", {}, {"query": "one"}])
def test_a_bad_list_costs_only_itself(mock, follow_ups):
    mock.replies["read"] = lambda call: mock.script(call) | {"follow_ups": follow_ups}
    assert_complete(mock, breadth=1, depth=1)


def test_a_bad_note_costs_only_itself_and_is_journalled(mock):
    bad = [
        {"claim": "No quote."},
        "a bare string",
        None,
        {"quote": "Not on any page at all."},
    ]
    mock.replies["read"] = lambda call: {
        "learnings": mock.script(call)["learnings"] + bad
    }
    report = assert_complete(mock, journal=Path("run.jsonl"), breadth=1, depth=1)
    assert (report.usage["kept"], report.usage["dropped"], len(mock.of("read"))) == (
        3,
        4,
        1,
    )
    reading = json.loads(Path("run.jsonl").read_text().splitlines()[-1])
    assert reading["dropped"][-1] == bad[-1]


@pytest.mark.parametrize(
    "url, folder, link",
    [
        ("https://a.org/b_(c)?d=1", "out", "https://a.org/b_%28c%29?d=1#:~:text=…"),
        ("https://a.org/#/guide/limits", "", "https://a.org/#/guide/limits:~:text=…"),
        ("javascript:alert(1)", "", "javascript%3Aalert%281%29#:~:text=…"),
        ("notes/a%20b.md", "", "notes/a%20b.md#:~:text=…"),
        ("notes/a%20b.md", "out/week", "../../notes/a%20b.md#:~:text=…"),
        ("/notes/a.pdf#page=3", "out", "/notes/a.pdf#page=3"),
    ],
)
def test_a_link_opens_its_page_at_the_longest_line_of_the_quote(url, folder, link):
    learning = Learning(quote="So\nwell-known, x & y | z […] end", url=url, title="")
    words = "well%2Dknown%2C%20x%20%26%20y"
    assert deep_link(learning, Path(folder)) == link.replace("…", words)
