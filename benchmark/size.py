"""Count lines of code: not blank lines, comments or docstrings."""

import ast
import tokenize
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "deep_research"
PARTS = {
    "agent": "*.py",
    "support": "support/*.py",
    "command line": "cli/*.py",
    "extensions": "extras/**/*.py",
}


def count(path):
    lines = set()
    with tokenize.open(path) as file:
        for token in tokenize.generate_tokens(file.readline):
            if token.string.strip() and token.type != tokenize.COMMENT:
                lines.update(range(token.start[0], token.end[0] + 1))
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            lines -= set(range(node.lineno, node.end_lineno + 1))
    return len(lines)


for part, pattern in PARTS.items():
    print(f"{sum(count(path) for path in PACKAGE.glob(pattern)):5} {part}")
