import math
from functools import lru_cache

from django import template
from django.conf import settings
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils.html import format_html

from game import drawing
from game.models import Gene

CARDS_KEPT = 25_000

register = template.Library()


@register.simple_tag
@lru_cache
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>',
        static("game/icons.svg"),
        name,
    )


@register.simple_tag
def bar(value: float, high: float = 1, low: float = 0) -> str:
    percent = 100 * min(1, max(0, (value - low) / ((high - low) or 1)))
    return format_html(
        '<svg class="bar" aria-hidden="true"><rect width="{}%" height="100%" rx="4"/></svg>',
        round(percent, 1),
    )


@register.simple_tag
def woods(n_hands: int) -> str:
    return _woods(min(n_hands, drawing.MOST_SAPLINGS + 1))


@lru_cache(maxsize=drawing.MOST_SAPLINGS + 2)
def _woods(n_hands: int) -> str:
    return render_to_string("game/figures/woods.html", {"trees": drawing.saplings(n_hands)})


@register.simple_tag
@lru_cache
def branch_lines(branches: tuple[tuple[float, ...], ...]) -> str:
    """Small trees come in few shapes."""
    return render_to_string("game/figures/branches.html", {"branches": branches})


@register.simple_tag
def dealt_card(gene: Gene) -> str:
    return _dealt_card(gene.symbol, gene.name, gene.papers, gene.suit, *gene.functions)


@lru_cache(maxsize=CARDS_KEPT)
def _dealt_card(symbol: str, name: str, papers: int, suit: str, *functions: str) -> str:
    """Kept under all that it shows, so new annotation never meets an old card."""
    gene = Gene(symbol=symbol, name=name, papers=papers, suit=suit, functions=functions)
    return render_to_string("game/parts/card.html", {"gene": gene, "disabled": True})


@register.inclusion_tag("game/figures/shares.html")
def shares(percents: list[int], classes: list[str]) -> dict[str, object]:
    return {"parts": list(zip(drawing.stacked(percents), classes, strict=True))}


@register.filter
def percent(share: float, digits: int = 0) -> str:
    return f"{100 * share:.{digits}f}%"


@register.filter
def beaten(skill: float) -> str:
    """Rounded down and never 100%, since only a sample of random hands was scored."""
    return f"{min(99, math.floor(100 * skill))}%"


@register.simple_tag
def sends_mail() -> bool:
    return settings.HAS_MAIL
