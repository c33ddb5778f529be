"""Secrets are hidden however they are typed, and nothing else is."""

from pathlib import Path

import pytest
from conftest import SMALL, save

SECRETS = """WHO="Sean O'Brien"\r
FIRM=Smith-Jones\r
AIDE=Ann\r
TOWN=Besançon\r
PASS=hunter2 #99\r
PLAN=Nightjar # the merger\r
"""


@pytest.fixture
def run(mock):
    save("secrets.env", SECRETS, "utf-8-sig")
    return mock.new_run(use=["secure"])


@pytest.mark.parametrize(
    "typed, hidden",
    [
        ("Sean O’Brien", "[SECURE:WHO]"),
        ("sean%20o%27brien, Sean O&rsquo;Brien", "[SECURE:WHO], [SECURE:WHO]"),
        ("[Sean](/wiki)\n**O'Brien**", "[[SECURE:WHO]**"),
        ("Smith–Jones and Smith\\-Jones", "[SECURE:FIRM] and [SECURE:FIRM]"),
        ("BESANC\u0327ON, Besan%C3%A7on", "[SECURE:TOWN], [SECURE:TOWN]"),
        ("Night<b>j</b>ar, **Night**jars", "[SECURE:PLAN], **[SECURE:PLAN]s"),
        ("> Sean\n> O&#039;Brien, Sean—O&apos;Brien", "> [SECURE:WHO], [SECURE:WHO]"),
        ('Sean\\_<i class="x">O\'Brien', "[SECURE:WHO]"),
        ("hunter2 #99 or hunter2", "[SECURE:PASS_in_full] or [SECURE:PASS]"),
        ("Ann's ann_file myAnn %20Ann 问Ann", "#'s #_file my# %20# 问#"),
        ("Annual planning, PLANNING", "Annual planning, PLANNING"),
    ],
)
def test_a_secret_is_hidden_as_people_type_it(run, typed, hidden):
    assert run.mask(typed) == hidden.replace("#", "[SECURE:AIDE]")


def test_a_secret_comes_back_whole_in_the_report_but_not_in_its_links(mock, run):
    text = "Gauge 2 for hunter2 #99 read 7 metres."
    mock.pages = lambda query: [("https://a.org/Nightjar", "Ann", text)]
    out, _ = mock.cli(
        "Is Sean O’Brien right?", *SMALL[1:], "--use=secure", "-o", "a.html"
    )
    assert (
        f"“{text}”" in out and "Is Sean O’Brien right?" in out and "Nightjar" not in out
    )
    assert Path("a.html").read_text("utf-8").count(text) == 2
    sent = str(mock.calls) + Path("a.jsonl").read_text("utf-8")
    assert not any(it in sent for it in ("Brien", "hunter", "#99", "Nightjar"))


@pytest.mark.parametrize(
    "text", ["", "a=", "just a line", "ACME=Acme", "a=one\na=two", "a='open"]
)
def test_a_secret_that_could_not_be_hidden_is_refused(mock, text):
    save("secrets.env", text)
    mock.cli(*SMALL, "--use", "secure=secrets.env", code=2)
    assert not mock.calls
