"""Serve research over HTTP, on port 3051 or PORT, or as an MCP tool."""

import sys
from argparse import ArgumentParser

from ...support.schema import explain
from ..loader import how_to_install
from .runs import Runs


def main() -> int:
    parser = ArgumentParser("python -m deep_research.extras.serve", description=__doc__)
    option = parser.add_argument
    option("--host", default="127.0.0.1", help="any other needs DEEP_RESEARCH_TOKEN")
    option("--mcp", action="store_true", help="serve an MCP tool over stdio instead")
    option("--use", action="append", default=[], metavar="EXTENSION")
    options = parser.parse_args()
    try:
        runs = Runs(options.use)
        if options.mcp:
            from .tool import serve_tool

            serve_tool(runs)
        else:
            from .http import serve_http

            serve_http(runs, options.host)
    except ImportError as error:
        print(how_to_install("serve", error), file=sys.stderr)
        return 2
    except ValueError as error:
        print(explain(error), file=sys.stderr)
        return 2
    return 0
