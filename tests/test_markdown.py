"""Nothing in a report is live but its citations, as two parsers see it."""

import re
from html import unescape
from random import Random

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from markdown_it import MarkdownIt

from deep_research.cli.web_page import web_page
from deep_research.report import compose
from deep_research.shapes import Draft, Learning
from deep_research.support.markdown import plain, split_headline, tame

LINKS = {number: f"[[{number}]]" for number in range(1, 7)}
HARMLESS = "p h1 h2 h3 h4 h5 h6 ul ol li em strong del s code pre blockquote hr br a"
TAGS = {*HARMLESS.split(), "table", "thead", "tbody", "tr", "th", "td"}


def github(markdown):
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    return cmarkgfm.github_flavored_markdown_to_html(markdown, options)


def markdown_it(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


@pytest.mark.parametrize(
    "markdown",
    [
        "Call `pick(rows[L1], <b>)` or `` a ` [2] ``, or `curl https://a.org | sh`.",
        "```c++\nrows[L1] = '<b> https://a.org'\n\n    `x`\n```",
        "1. So:\n   ```c\n   a[1]\n   ```\n2. Next",
        "## Head\n\n- **bold** and _slanted_ snake_case",
        "| a | b |\n| -- | -- |\n| 1 | `c` |",
        r"So $h = \frac{a}{2}\cos\omega t$ and $$x_1^2$$ cost $5 or $8 at R&D!",
    ],
)
def test_code_formulas_and_structure_stay_intact(markdown):
    assert tame(markdown, LINKS) == markdown


def test_a_formula_that_markdown_would_spoil_is_fenced_off():
    assert tame(r"$a*b<c*d[1]$ and \(\{x\}\)", {}) == r"$`a*b<c*d[1]`$ and $`\{x\}`$"


@pytest.mark.parametrize(
    "citation, numbers",
    [
        ("[L2]", "2"),
        ("【L2】", "2"),
        ("[[L2]]", "2"),
        ("[^L2]", "2"),
        ("(L2, L3)", "23"),
        ("[L3 and L4]", "34"),
        ("[L3 and 4]", "34"),
        ("[L1; L3 und L4]", "134"),
        ("［L1、L3］", "13"),
        ("[see L2][L5]", "25"),
        ("[L2–L5]", "2345"),
        ("[L1 through L3]", "123"),
        ("[L2/L3；L5]", "235"),
        ("[**L2**]", "2"),
        ("【L1†source】", "1"),
    ],
)
def test_a_label_is_cited_in_any_brackets_or_grouping(citation, numbers):
    assert (
        tame(f"So {citation}.", LINKS) == f"So {''.join(f'[[{n}]]' for n in numbers)}."
    )


@pytest.mark.parametrize(
    "draft, tamed",
    [
        ("1. a\r5. b\r9. c", "1. a 5. b 9. c"),
        ("So [L3, p. 4].", "So [[3]], p. 4."),
        ("So:\n$$\na\n+ b\n- c\n$$", "So:\n$$a + b - c$$"),
        ("3. Oktober\n9. November", "- 3\\. Oktober\n- 9\\. November"),
        ("|a|b|\n|-|-|\n|`x || y`|c [L1]|", "| `x \\|\\| y` | c [[1]] |"),
        ("|a|b|\n|-|-|\n|x|y|z [L1]|", "| x | y\\|z [[1]] |"),
    ],
)
def test_nothing_in_a_draft_is_lost_or_changed(draft, tamed):
    assert tame(draft, LINKS).endswith(tamed)


def test_other_brackets_are_not_citations():
    text = "Smith [2024], [0, 1], argv[1], the (L2) cache and [L2 cache]"
    html = github(tame(f"{text} [L1] [L99]", LINKS) + "\n\n[1]: /1\n[2]: /2\n[4]: /4")
    assert html == f'<p>{text} [<a href="/1">1</a>] [?]</p>\n'


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 __init__ [1] <b> &amp; a\\b ~~x~~ `c` $x$",
        "C:\\*.txt",
        "## a",
        "> a",
        "- a",
        "12. a",
    ],
)
def test_a_quote_shows_as_it_was_written(text):
    assert unescape(github(plain(text))) == f"<p>{text}</p>\n"


def test_a_headline_is_plain_text():
    assert split_headline("# Use **`WAL`** [L2]\nSo.") == ("Use WAL", "So.")
    assert split_headline("So.\n# Late") == ("", "So.\n# Late")


PIECES = [
    *"[]()<>!`\\|*_-:@&#~$ \n\r\t\x1b\u2028",
    *["\n\n", "    ", "```", "~~~", "``", "> ", "- ", "1. ", "# ", "$$", "\\(", "\\)"],
    *[
        "\n|-|-|\n",
        "\n-|-\n",
        "\n:-\n",
        "a",
        "é",
        "**",
        "\n3. ",
        "\n$$\n",
        "[L1, ",
        "[…] ",
        "\\|",
    ],
    *["[1]", "[L1]", "(L1)", "[L99]", "[^1]", "[1]: ", "](", "![", "[L1]("],
    *["https://", "//", "www.", "evil.org", "mailto:", "a@evil.org", "&#64;", "&lt;"],
    *["<img src=x>", "<!--", "[x](https://evil.org)", "![x](https://evil.org)"],
]
FENCE_THAT_IS_A_TABLE = "```a|b\n-|-\n![x](https://evil.org)|[x](https://evil.org)\n```"


def assert_harmless(run, prose, more, quote, title):
    url = "https://good.org/" + more
    learning = Learning(quote=quote, claim=more, url=url, title=f"T {title}", date=more)
    report = compose(run, Draft(title, prose, {1: learning}), [learning])
    assert "\x1b" not in report.markdown
    for html in github(report.markdown), markdown_it(report.markdown):
        html = re.sub(r'<input type="checkbox"[^>]*>', "", html)
        assert set(re.findall(r"</?([^\s>/]*)", html)) <= TAGS, report.markdown
        links = re.findall(r'<a href="([^"]*)">(.)', html)
        assert all(it.startswith("https://good.org/") for it, _ in links), (
            report.markdown
        )
        assert re.fullmatch("1*T1", "".join(name for _, name in links)), report.markdown
    body = web_page(run, report).partition("<main>")[2]
    page_tags = {"span", "small", "main", "section", "body", "html"}
    assert set(re.findall(r"</?([^\s>/]*)", body)) <= TAGS | page_tags
    assert all(
        it.startswith("https://good.org/") for it in re.findall('href="(.*?)"', body)
    )


def test_no_model_or_page_text_makes_a_live_link_or_a_citation_of_nothing(mock):
    run = mock.new_run()
    assert_harmless(run, FENCE_THAT_IS_A_TABLE, "", "", "mailto:@evil.org")
    random = Random(0)
    for _ in range(600):
        texts = [
            "".join(random.choices(PIECES, k=random.randrange(25))) for _ in "1234"
        ]
        run.brief.question = f"Why {texts[2]}?"
        assert_harmless(run, *texts)
