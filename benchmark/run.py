"""Time the program against the stand-in services. Their delays are simulated.

uv run benchmark/run.py race [BREADTH DEPTH]   the schedule and tokens, with delays
uv run benchmark/run.py cost [FOLDER]          our own time and memory, with none
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS))
from standin import Services  # noqa: E402

QUESTION = "How are tide tables made?"
PROGRAM = ["-m", "deep_research"]
PARAGRAPHS = 80  # about 40 kB a page
OTHER_PLAN = {
    "plan": lambda call: {"queries": [f"something new {n}" for n in range(6)]}
}
# A child's peak memory starts at its parent's, so a small process stands in between.
METER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([status, used.ru_utime + used.ru_stime, used.ru_maxrss])
"""


def measure(name, arguments, pace=0, replies=None):
    """One process, from its start to its exit."""
    with Services(pace, PARAGRAPHS) as services, tempfile.TemporaryFile() as log:
        services.replies |= replies or {}
        environment = os.environ | services.environment() | {"TOKEN": "t0ken"}
        started = time.monotonic()
        command = [sys.executable, "-c", METER, sys.executable, *arguments]
        meter = subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, stderr=log
        )
        seconds = time.monotonic() - started
        status, cpu, memory = json.loads(meter.stdout)
        if status:
            log.seek(0)
            sys.exit(f"{name} failed:\n{log.read().decode()[-1000:]}")
    first = f"{services.calls[0].started - started:.2f} s" if services.calls else ""
    tokens = sum(
        len(it.text.encode()) // 4 for it in services.calls if it.kind != "search"
    )
    megabytes = memory / (2**20 if sys.platform == "darwin" else 2**10)
    cells = [name, f"{seconds:.2f} s", f"{cpu:.1f} s", first]
    cells += [f"{megabytes:.0f} MB", len(services.of("read")), f"{tokens / 1000:.0f}k"]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def tree(breadth, depth, *more):
    return [*PROGRAM, QUESTION, "--breadth", str(breadth), "--depth", str(depth), *more]


def race(breadth=4, depth=2):
    measure(f"{breadth} x {depth}, with delays", tree(breadth, depth), pace=1)


def cost(folder=None):
    measure("--help", [*PROGRAM, "--help"])
    measure("10 x 5", tree(10, 5))
    measure("10 x 5, resumed when finished", [*PROGRAM, "--resume", "report.jsonl"])
    Path("secrets.env").write_text(
        "\n".join(f"name{n}=Project Nightjar {n}" for n in range(10))
    )
    Path("hook.py").write_text("def setup(run, argument): run.progress = print")
    server = {"command": sys.executable, "args": [str(TESTS / "mcp_server.py")]}
    server["env"] = {"TOKEN": "${TOKEN}"}
    Path("servers.json").write_text(json.dumps({"mcpServers": {"tides": server}}))
    calls = {"calls": [{"tool": "look_up", "arguments": '{"place": "Dover"}'}]}
    uses = ["hook.py", "skills=scholarly", "reflect", "secure=secrets.env"]
    uses += [
        "mcp=servers.json",
        "sites=example.org",
        "since=year",
        "urls=https://a.org",
    ]
    for breadth, depth in (1, 1), (6, 3):
        size = f"{breadth} x {depth}"
        call = f"deep_research({QUESTION!r}, breadth={breadth}, depth={depth})"
        script = f"import asyncio; from deep_research import *; asyncio.run({call})"
        measure(size, tree(breadth, depth))
        measure(f"{size}, answer", tree(breadth, depth, "--answer"))
        measure(f"{size}, JSON", tree(breadth, depth, "--json"))
        measure(f"{size}, HTML", tree(breadth, depth, "-o", f"{breadth}.html"))
        measure(
            f"{size}, follow-up",
            tree(breadth, depth, "--from", f"{breadth}.jsonl"),
            replies=OTHER_PLAN,
        )
        measure(f"{size}, from Python", ["-c", script])
        for use in uses:
            arguments = tree(breadth, depth, "--use", use)
            measure(
                f"{size}, {use.partition('=')[0]}",
                arguments,
                0,
                {"tools": lambda _: calls},
            )
        if folder:
            arguments = tree(breadth, depth, "--use", f"folder={Path(HOME, folder)}")
            measure(f"{size}, folder", arguments, 0, real_words(Path(HOME, folder)))


def real_words(folder):
    """A model that searches for the files' names, and quotes the first long line."""
    names = sorted(path.name.split(".")[0] for path in folder.rglob("*.*"))
    pick = random.Random(0).choice

    def queries():
        return [
            {"query": f"how to use {pick(names)} with {pick(names)}", "goal": ""}
            for _ in "123456"
        ]

    def read(call):
        lines = call.text.partition("<page>")[2].split("\n")[2:]
        quote = next(line for line in lines if len(line) > 60)
        return {
            "learnings": [{"quote": quote, "claim": "A fact"}],
            "follow_ups": queries(),
        }

    return {
        "plan": lambda call: {"queries": queries()},
        "read": read,
        "write": lambda call: "So [L1].",
    }


if __name__ == "__main__":
    HOME, jobs = Path.cwd(), {"race": race, "cost": cost}
    if not sys.argv[1:] or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    print("| Run | Time | CPU | First request | Memory | Readings | Tokens in |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        jobs[sys.argv[1]](*sys.argv[2:])
