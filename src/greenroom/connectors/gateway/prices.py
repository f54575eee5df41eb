"""What a reply cost: by the agent's own price, or else by the bundled list."""

from functools import cache

from greenroom.connectors.gateway.api import Api, Usage
from greenroom.spec.agent import Price


@cache
def load_prices() -> None:
    """Slow, so it is done while the harness starts."""
    _listed(Usage(1, 1), "gpt-4o", "openai")


def cost_of(usage: Usage, api: Api, model: str, price: Price | None) -> float | None:
    if price is not None:
        return (usage.input * price.input + usage.output * price.output) / 1e6
    return _listed(usage, model, api.provider)


def _listed(usage: Usage, model: str, provider: str) -> float | None:
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    try:
        # The bundled data also lists models that it has no price for.
        return (
            float(genai_prices.calc_price(counted, model, provider_id=provider).total_price) or None
        )
    except (LookupError, ValueError):
        return None
