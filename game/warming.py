"""Loading, as a process starts, what its first player would otherwise wait for."""

import gc
from collections.abc import Sequence
from importlib import import_module

from django.conf import settings
from django.template.loader import get_template
from django.urls import reverse
from threadpoolctl import threadpool_limits

import forests
from game.models import Gene, Study
from game.selectors import cards
from game.services import finding, tables
from game.templatetags import figures


def warm_up(*, pages: bool) -> None:
    import_module("game.tasks")
    forests.warm_up()
    if pages:
        _load_pages()
    for study in Study.objects.playable():
        table = tables.table_of(study)
        table.scorer.grow(table.deck.genes[:1])
        if pages:
            finding.finder_of(study)
            if settings.SCALED:
                _render_cards(table.deck.genes)
    # Otherwise each full collection walks the libraries' objects and stalls a pick.
    gc.freeze()
    gc.set_threshold(20_000)


def use_one_core() -> None:
    """For a process that serves players. After each small product, BLAS's threads would spin."""
    threadpool_limits(1)


def _load_pages() -> None:
    reverse("home")
    for name in ("home", "board", "result"):
        get_template(f"game/{name}.html")


def _render_cards(deck: Sequence[str]) -> None:
    """It takes seconds, which a process that serves a crowd soon gets back."""
    for gene in Gene.objects.only(*cards.FACE).in_bulk(deck[: figures.CARDS_KEPT]).values():
        figures.dealt_card(gene)
