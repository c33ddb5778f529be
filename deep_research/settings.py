"""Settings: from the environment, then .env.local, then .env in the working folder."""

import os
from urllib.parse import urlsplit

from dotenv import dotenv_values
from pydantic import BaseModel, Field

KEY, URL = r"^[!-~]*$", r"^https?://\S+$"  # a pasted curly quote must not get as far as a header


class Settings(BaseModel):
    """An alias holds a setting's names (the usual one, the original's), as errors show them."""

    key: str = Field("", alias="OPENAI_API_KEY or OPENAI_KEY", pattern=KEY, repr=False)
    endpoint: str = Field("", alias="OPENAI_BASE_URL or OPENAI_ENDPOINT", pattern=URL)
    model: str = Field("", alias="OPENAI_MODEL or CUSTOM_MODEL")
    fireworks: str = Field("", alias="FIREWORKS_API_KEY or FIREWORKS_KEY", pattern=KEY, repr=False)
    web_key: str = Field("", alias="FIRECRAWL_API_KEY or FIRECRAWL_KEY", pattern=KEY, repr=False)
    web_url: str = Field("https://api.firecrawl.dev", alias="FIRECRAWL_BASE_URL", pattern=URL)
    concurrency: int = Field(4, alias="CONCURRENCY_LIMIT or FIRECRAWL_CONCURRENCY", ge=1)
    context: int = Field(128_000, alias="CONTEXT_SIZE", ge=2048)
    timeout: float = Field(600, alias="REQUEST_TIMEOUT", gt=0)
    structured: bool = True  # until the server turns a schema down

    def budget(self) -> float:
        """Tokens of page text for one reading. Instructions and reply take the context's rest."""
        return min(17_000, self.context * 0.6)


def load_settings() -> Settings:
    try:
        layers = os.environ, dotenv_values(".env.local"), dotenv_values(".env")
    except UnicodeError:
        raise ValueError(".env or .env.local is not UTF-8 text. Save it as UTF-8.") from None
    values = {}
    for alias in (str(field.alias) for field in Settings.model_fields.values()):
        if found := [it for layer in layers for it in map(layer.get, alias.split(" or ")) if it]:
            values[alias] = found[0].strip()
    settings = Settings.model_validate(values)
    if settings.fireworks and not settings.endpoint:
        settings.endpoint = "https://api.fireworks.ai/inference/v1"
    # The host chooses the key, so that neither key can reach the other's service.
    if urlsplit(settings.endpoint).hostname == "api.fireworks.ai":
        settings.key = settings.fireworks
        settings.model = settings.model or "accounts/fireworks/routers/deepseek-flash-latest"
    return settings
