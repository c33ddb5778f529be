"""The options, and the topic that they give."""

import os
import sys
from argparse import ArgumentParser, Namespace
from importlib import metadata
from pathlib import Path

from ..support.brief import LONGEST_QUESTION, Brief

EXTENSIONS = (
    "extensions: local[=MODEL], folder=PATH, web[=off], sites=A,B, since=WHEN, "
    "urls=A,B, mcp=FILE, skills=PATH, secure=FILE, reflect[=ROUNDS], "
    "or your own FILE.py"
)


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "deep-research",
        description="Research a topic, and write a report with checkable citations.",
        epilog=EXTENSIONS,
    )
    option = parser.add_argument
    option(
        "question",
        nargs="?",
        metavar="TOPIC",
        help=f"up to {LONGEST_QUESTION:,} characters; - reads it from stdin; "
        "asked for if absent",
    )
    option(
        "--breadth", metavar="N", help="searches at the first level, 1-20 (default 4)"
    )
    option("--depth", metavar="N", help="levels, each half as broad, 1-6 (default 2)")
    mode = parser.add_mutually_exclusive_group().add_argument
    for name, help in (
        ("answer", "answer briefly"),
        ("report", "write a report (default)"),
    ):
        mode(f"--{name}", dest="mode", action="store_const", const=name, help=help)
    option(
        "--use", action="append", metavar="EXTENSION", help="see below; may be repeated"
    )
    earlier = parser.add_mutually_exclusive_group().add_argument
    earlier(
        "--resume",
        type=Path,
        metavar="JOURNAL",
        help="finish this run, take it deeper, or write it up again",
    )
    earlier(
        "--from",
        dest="from_journal",
        metavar="JOURNAL",
        help="start a new question from what this run learnt",
    )
    option("--max-seconds", metavar="N", help="stop exploring after this long")
    option("--max-tokens", metavar="N", help="stop exploring before this many")
    option(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        help="write here, replacing the file; .html gives a web page",
    )
    option("--json", action="store_true", help="print the result as one JSON object")
    option("--quiet", action="store_true", help="print no progress, only errors")
    version = metadata.version("deep-research")
    option("--version", action="version", version=f"deep-research {version}")
    return parser


def brief_from(options: Namespace) -> Brief:
    given = {
        name: value
        for name, value in vars(options).items()
        if name in Brief.model_fields and value is not None
    }
    if options.question == "-":
        given["question"] = read_standard_input()
    elif options.question:
        refuse_file_name(options.question)
    return Brief(**given)


def read_standard_input() -> str:
    most_bytes = 4 * LONGEST_QUESTION + 100
    data = sys.stdin.buffer.read(most_bytes)
    if len(data) == most_bytes:
        raise ValueError(f"The topic is longer than {LONGEST_QUESTION:,} characters.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeError:
        raise ValueError("The topic on stdin is not UTF-8. Save it as UTF-8.") from None


def refuse_file_name(topic: str) -> None:
    if os.path.isfile(topic):  # Path.is_file() raises for a long topic
        raise ValueError(
            f"{topic} is a file, not a topic. To research what it says, "
            f"run: deep-research - < {topic}"
        )
