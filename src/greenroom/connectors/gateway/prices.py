"""What a reply cost: by the agent's own price, or else by the bundled list."""

import time
from functools import lru_cache
from typing import TYPE_CHECKING

from greenroom.connectors.gateway.api import Api, Usage
from greenroom.spec.agent import Price

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

# One token of each kind. Cached tokens are counted among the input's too.
_UNITS = (Usage(1, 0), Usage(0, 1), Usage(1, 0, cache_read=1), Usage(1, 0, cache_write=1))


def load_prices() -> None:
    """Slow, so it is done while the harness starts."""
    _rates("gpt-4o", "openai", 0)


def cost_of(usage: Usage, api: Api, model: str, price: Price | None) -> float | None:
    """The bundled data also lists models that it has no price for."""
    if price is not None:
        return (usage.input * price.input + usage.output * price.output) / 1e6
    rates = _rates(model, api.provider, int(time.time() // 60))
    if rates is None:
        listed = listed_price(usage, model, api.provider)
        return (listed and float(listed.total_price)) or None
    counts = (usage.input - usage.cache_read - usage.cache_write, *usage[1:])
    return round(sum(count * rate for count, rate in zip(counts, rates, strict=True)), 12) or None


@lru_cache(maxsize=64)
def _rates(model: str, provider: str, _minute: int) -> list[float] | None:
    """Where a price is the same for each token. Asking the list takes a tenth of a call's time."""
    from genai_prices.types import TieredPrices

    free = listed_price(Usage(0, 0), model, provider)
    if free is None or free.total_price:
        return None
    if any(isinstance(one, TieredPrices) for one in vars(free.model_price).values()):
        return None
    found = (listed_price(unit, model, provider) for unit in _UNITS)
    rates = [float(one.total_price) for one in found if one]
    return rates if len(rates) == len(_UNITS) else None


def listed_price(usage: Usage, model: str, provider: str) -> "PriceCalculation | None":
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    try:
        return genai_prices.calc_price(counted, model, provider_id=provider)
    except (LookupError, ValueError):
        return None
