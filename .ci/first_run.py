"""Run the README's no-key command, with a real model, and check its quotes against the files."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from deep_research.shapes import letters

root = Path.cwd()
command = re.search(r"(?m)^uv run .*local=tiny.*", (root / "README.md").read_text("utf-8"))[0]
with tempfile.TemporaryDirectory() as scratch:  # so that the report lands outside the checkout
    Path(scratch, "docs").symlink_to(root / "docs")
    words = shlex.split(command.replace("uv run", f"uv run --project {shlex.quote(str(root))}"))
    subprocess.run(words, cwd=scratch, check=True)
    report = Path(scratch, "report.md").read_text("utf-8")

sources = re.findall(r"(?m)^\d+\. \[(.*?)\]\[\d+\]: “(.*)”$", report)
for name, quote in sources:
    # A reader does not see the targets of links, and nor does the model.
    text = re.sub(r"\]\([^)]*[/#][^)]*\)", "", (root / "docs" / name).read_text("utf-8"))
    if letters(quote) not in letters(text):
        sys.exit(f"Not in {name}: {quote}")
if not sources:
    sys.exit("The report cites nothing.")
print(f"All {len(sources)} quotes are in the documents.")
