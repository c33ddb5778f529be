"""Read an mcpServers file."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...support.settings import read_layers

VARIABLE = re.compile(r"\$\{(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")  # ${A:-b}


def read_servers(path: Path) -> dict[str, dict[str, Any]]:
    content = json.loads(path.read_bytes())
    listed = content.get("mcpServers", {}) if isinstance(content, dict) else {}
    servers = {}
    for name, config in dict(listed).items():
        if isinstance(config, dict) and config.get("disabled"):
            continue
        if not (isinstance(config, dict) and (config.keys() & {"command", "url"})):
            raise ValueError(f"the server {name} in {path} needs a command or a url")
        servers[name] = edit_strings(config, lambda text: VARIABLE.sub(look_up, text))
    if not servers:
        raise ValueError(f"{path} has no mcpServers")
    return servers


def look_up(variable: re.Match[str]) -> str:
    for layer in read_layers():
        value = layer.get(variable["name"])
        if value:
            return value
    if variable["default"] is None:
        raise ValueError(f"{variable['name']} is not set")
    return variable["default"]


def edit_strings(value: Any, edit: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: edit_strings(item, edit) for key, item in value.items()}
    if isinstance(value, list):
        return [edit_strings(item, edit) for item in value]
    return edit(value) if isinstance(value, str) else value
