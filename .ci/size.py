"""Count lines of code (not blank lines, comments or docstrings), and hold the core to its limit."""

import ast
import sys
import tokenize
from pathlib import Path

LIMIT = 600


def count(path: Path) -> int:
    with tokenize.open(path) as file:
        tokens = [it for it in tokenize.generate_tokens(file.readline) if it.string.strip()]
    spans = [range(it.start[0], it.end[0] + 1) for it in tokens if it.type != tokenize.COMMENT]
    lines = set().union(*spans)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            lines -= set(range(node.lineno, node.end_lineno + 1))
    return len(lines)


totals = {}
for folder in "deep_research/extras", "deep_research":
    counts = {path: count(path) for path in sorted(Path(folder).glob("*.py"))}
    totals[folder] = sum(counts.values())
    for name, lines in [*counts.items(), (f"in {folder}\n", totals[folder])]:
        print(f"{lines:5} {name}")
if totals["deep_research"] > LIMIT:
    sys.exit(f"The core is over its limit of {LIMIT} lines.")
