"""Run the README's no-key command, with a real model, and check its quotes."""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote


def letters(text):
    return re.sub(r"[\W_]", "", text)


root = Path.cwd()
readme = (root / "README.md").read_text("utf-8")
command = shlex.split(re.search(r"(?m)^uv run .*local=tiny.*", readme)[0])
command[2:2] = ["--project", str(root)]
with tempfile.TemporaryDirectory() as scratch:  # so the report lands outside the clone
    Path(scratch, "docs").symlink_to(root / "docs")
    output = subprocess.check_output([*command, "--json"], cwd=scratch)
result = json.loads(output)

for learning in result["learnings"]:
    path = root / unquote(learning["url"].partition("#")[0])
    # A reader does not see the targets of links, and nor does the model.
    text = re.sub(r"\]\([^)]*\)", "", path.read_text("utf-8"))
    if not all(letters(it) in letters(text) for it in learning["quote"].split("[…]")):
        sys.exit(f"Not in {path}: {learning['quote']}")
if "- [[1]] “" not in result["markdown"]:
    sys.exit("The report cites nothing.")
print(result["markdown"])
print(f"All {len(result['learnings'])} quotes are in the documents.")
