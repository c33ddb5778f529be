"""Settings: from the environment, then .env.local, then .env in the working folder."""

import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from dotenv import dotenv_values
from pydantic import BaseModel, Field, ValidationError

OPENAI = "https://api.openai.com/v1"
FIREWORKS = "https://api.fireworks.ai/inference/v1"
OPENAI_MODEL = "gpt-6-luna"
FIREWORKS_MODEL = "accounts/fireworks/routers/deepseek-flash-latest"
SMALLEST_CONTEXT = 2048
SMALL_CONTEXT = 32_768
DESKTOP_PORTS = (11434, 1234, 8080)  # Ollama, LM Studio, llama.cpp

KEY = r"^[!-~]*$"  # a pasted curly quote must not get as far as a header
URL = r"^https?://[^\s/]+\S*$"
# Each setting's usual name, then the one that the original program gave it.
NAMES = {
    "key": ["OPENAI_API_KEY", "OPENAI_KEY"],
    "endpoint": ["OPENAI_BASE_URL", "OPENAI_ENDPOINT"],
    "model": ["OPENAI_MODEL", "CUSTOM_MODEL"],
    "writer_model": ["WRITER_MODEL"],
    "effort": ["REASONING_EFFORT"],
    "fireworks": ["FIREWORKS_API_KEY", "FIREWORKS_KEY"],
    "web_key": ["FIRECRAWL_API_KEY", "FIRECRAWL_KEY"],
    "web_url": ["FIRECRAWL_BASE_URL"],
    "concurrency": ["CONCURRENCY_LIMIT", "FIRECRAWL_CONCURRENCY"],
    "context": ["CONTEXT_SIZE"],
    "timeout": ["REQUEST_TIMEOUT"],
}
Layer = Mapping[str, str | None]


class Settings(BaseModel):
    key: str = Field(default="", pattern=KEY, repr=False)
    endpoint: str = Field(default="", pattern=URL)
    model: str = OPENAI_MODEL
    writer_model: str = ""
    effort: str = Field(default="", pattern="^[a-z]+$")
    fireworks: str = Field(default="", pattern=KEY, repr=False)
    web_key: str = Field(default="", pattern=KEY, repr=False)
    web_url: str = Field(default="https://api.firecrawl.dev", pattern=URL)
    concurrency: int = Field(default=8, ge=1)
    context: int = Field(default=128_000, ge=SMALLEST_CONTEXT)
    timeout: float = Field(default=600, gt=0)

    def model_url(self) -> str:
        return self.endpoint or OPENAI

    def model_host(self) -> str | None:
        return urlsplit(self.model_url()).hostname

    def uses_fireworks(self) -> bool:
        return self.model_host() == urlsplit(FIREWORKS).hostname

    def writer(self) -> str:
        return self.writer_model or self.model

    def model_is_small(self) -> bool:
        """A guess from the window and the server. Small models misremember facts."""
        on_a_desktop = urlsplit(self.model_url()).port in DESKTOP_PORTS
        return on_a_desktop or self.context <= SMALL_CONTEXT


def load_settings() -> Settings:
    layers = read_layers()
    values = {}
    for layer in reversed(layers):
        values.update(layer_values(layer))
    for address, key in (("endpoint", "key"), ("web_url", "web_key")):
        values.update(key_beside(address, key, layers))
    settings = validate(values)

    if settings.fireworks and not settings.endpoint:
        settings.endpoint = FIREWORKS
    # The host chooses the key, so that neither key can reach the other's service.
    if settings.uses_fireworks():
        settings.key = settings.fireworks
        settings.model = values.get("model", FIREWORKS_MODEL)
    return settings


def read_layers() -> list[Layer]:
    """Those that count for most come first."""
    layers: list[Layer] = [os.environ]
    for file in (".env.local", ".env"):
        try:
            layers.append(dotenv_values(file))
        except UnicodeError:
            raise ValueError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    return layers


def layer_values(layer: Layer) -> dict[str, str]:
    values = {}
    for setting, names in NAMES.items():
        for name in reversed(names):
            value = (layer.get(name) or "").strip()
            if value:
                values[setting] = value
    return values


def key_beside(address: str, key: str, layers: list[Layer]) -> dict[str, str]:
    """The key in the layer that gives the address: any other is for another service."""
    for layer in layers:
        values = layer_values(layer)
        if address in values:
            return {key: values[key]} if key in values else {}
    return {}


def validate(values: dict[str, str]) -> Settings:
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:  # its own text would show the value
        first = error.errors()[0]
        names = " or ".join(NAMES[str(first["loc"][0])])
        raise ValueError(f"{names}: {first['msg']}") from None
    for setting in ("endpoint", "web_url"):
        try:
            _ = urlsplit(getattr(settings, setting)).port
        except ValueError as error:
            raise ValueError(f"{NAMES[setting][0]}: {error}") from None
    return settings
