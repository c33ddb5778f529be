"""Check that the program at this path does its job, away from the checkout."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from standin import Services

with Services() as services, tempfile.TemporaryDirectory() as scratch:
    command = [sys.argv[1], "How are tide tables made?", "--use", "skills=scholarly"]
    command += ["-o", "report.html"]
    environment = {"PATH": os.environ["PATH"]} | services.environment()
    subprocess.run(
        command, cwd=scratch, env=environment, check=True, stdout=subprocess.DEVNULL
    )
    report = Path(scratch, "report.html").read_text("utf-8")
if report.count("“Gauge") != 2 * 36 or "<skill>" not in services.calls[0].text:
    sys.exit("The installed program's report is incomplete.")
