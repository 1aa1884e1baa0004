"""A player's own record, and a gene's."""

from collections import Counter
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from game.models import Contribution, CrowdForest, Game, Hand, HeldGene, Player
from game.rules import cards as card_rules
from game.selectors import cards, games, secrecy

HANDS_READ = 300
SHOWN = 8


def hands_of(player: Player) -> QuerySet[Hand]:
    finished = Hand.objects.filter(player=player, withdrawn=False).exclude(auc=None)
    return finished.select_related("game__study", "arm").defer("report").order_by("-pk")


def is_hidden(hand: Hand, daily: set[str] | None = None) -> bool:
    """Whether its scores are still kept from its own player."""
    study = hand.game.study
    if hand.arm and hand.arm.blind and study.revealed_at is None:
        return True
    daily = secrecy.daily_cards(study.pk) if daily is None else daily
    return hand.entry is None or secrecy.is_drawn_from(hand.genes, daily)


def games_in_play(player: Player) -> list[tuple[Game, str, bool]]:
    """Each with its duel's rival, if any, and whether that rival is waiting for the player."""
    still_open = Q(closes_at=None) | Q(closes_at__gt=timezone.now())
    unfinished = games.unfinished_games(player).filter(still_open).select_related("study")
    return [(game, *_duel_status(game, player)) for game in unfinished]


def _duel_status(game: Game, player: Player) -> tuple[str, bool]:
    if game.mode != Game.Mode.DUEL or game.waiting:
        return "", False
    own, rival = sorted(game.hands.select_related("player"), key=lambda hand: hand.player != player)
    return rival.holder, game.draft().seat_to_move == own.seat


def collection(player: Player) -> list[tuple[str, str, list[dict[str, Any]]]]:
    """The genes that the player has held, by suit, the most played first."""
    held = HeldGene.objects.filter(hand__player=player, hand__withdrawn=False)
    counts: Counter[str] = Counter()
    where = {}
    for gene, slug, times in held.values_list("gene", "forest__study__slug").annotate(Count("pk")):
        counts[gene] += times
        where[gene] = slug
    suits: dict[str, list[dict[str, Any]]] = {suit: [] for suit in card_rules.SUIT_NAMES}
    for gene in cards.genes_named([symbol for symbol, _ in counts.most_common()]):
        suits[gene.suit].append(
            {"gene": gene, "times": counts[gene.symbol], "slug": where[gene.symbol]}
        )
    return [(suit, card_rules.SUIT_NAMES[suit], own) for suit, own in suits.items()]


def contributions(player: Player) -> QuerySet[Contribution]:
    return player.contributions.exclude(tally=b"").select_related("forest__study")


def gene_in_play(forest: CrowdForest, symbol: str) -> dict[str, Any]:
    """From its latest hands, so that a popular gene's page costs no more than another's."""
    held = HeldGene.objects.filter(forest=forest, gene=symbol)
    latest = list(held.order_by("-hand").values_list("hand", flat=True)[:HANDS_READ])
    eligible = Hand.objects.eligible().filter(pk__in=latest).order_by("-pk")
    hands = list(eligible.values_list("recipe__genes", "player", "player__is_public"))
    partners = Counter(gene for genes, *_ in hands for gene in genes if gene != symbol)
    keenest = Counter(player for _, player, is_public in hands if is_public).most_common(SHOWN)
    names = Player.objects.in_bulk([player for player, _ in keenest])
    noted = eligible.filter(player__is_public=True, note_hidden=False).exclude(note="")
    return {
        "n_hands": len(hands),
        "has_more": len(latest) == HANDS_READ,
        "players": [(str(names[player]), times) for player, times in keenest],
        "together": partners.most_common(SHOWN),
        "notes": noted.select_related("player").defer("report")[:SHOWN],
    }
