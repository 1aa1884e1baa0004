"""Forests and rankings. All of it can be rebuilt from the hands and the practice samples."""

from django.db import models

from game.models.play import Hand
from game.models.players import Player
from game.models.studies import Study
from game.rules.comparators import MACHINE_NAMES


class CrowdForest(models.Model):
    """The groves of accepted hands, with their shadows. Simulated hands have a forest apart."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="crowds")
    simulated = models.BooleanField()
    n_entries = models.PositiveIntegerField(default=0, help_text="Accepted hands, with repeats.")
    n_hands = models.PositiveIntegerField(default=0, help_text="Distinct recipes.")
    n_players = models.PositiveIntegerField(default=0)
    trained_entries = models.PositiveIntegerField(default=0)
    revision = models.PositiveIntegerField(default=0, help_text="Rises when hands are left out.")
    trained_revision = models.PositiveIntegerField(default=0)
    curve = models.JSONField(default=list)
    leaders = models.JSONField(default=dict)
    tally = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "simulated"], name="one_crowd")]

    def __str__(self) -> str:
        return "Simulated players’ forest" if self.simulated else "Human forest"


class Representative(models.Model):
    """One of the groves that a new hand's novelty is judged against."""

    forest = models.ForeignKey(CrowdForest, models.CASCADE, related_name="+")
    score = models.FloatField()
    digest = models.CharField(max_length=32)
    signature = models.BinaryField()

    def __str__(self) -> str:
        return self.digest


class FamilyKey(models.Model):
    """Finds the hand that a new one repeats, or differs from by one card."""

    forest = models.ForeignKey(CrowdForest, models.CASCADE, related_name="keys", db_index=False)
    key = models.CharField(max_length=32)
    whole = models.BooleanField(help_text="The key of the whole recipe, not of it less a card.")
    hand = models.ForeignKey(Hand, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["forest", "key", "whole"], name="first_hand_of_a_key")
        ]

    def __str__(self) -> str:
        return self.key


class HeldGene(models.Model):
    """Finds the accepted hands that hold a gene."""

    forest = models.ForeignKey(CrowdForest, models.CASCADE, related_name="+", db_index=False)
    gene = models.CharField(max_length=200)
    hand = models.ForeignKey(Hand, models.CASCADE, related_name="held")

    class Meta:
        indexes = [models.Index(fields=["forest", "gene", "hand"], name="hands_of_a_gene")]

    def __str__(self) -> str:
        return self.gene


class Contribution(models.Model):
    """One player's running sums in one forest."""

    forest = models.ForeignKey(CrowdForest, models.CASCADE, related_name="contributions")
    player = models.ForeignKey(Player, models.CASCADE, related_name="contributions")
    tally = models.BinaryField(default=b"")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["forest", "player"], name="one_contribution")
        ]

    def __str__(self) -> str:
        return str(self.player)


class Standing(models.Model):
    """A player's rating in one forest, for one ISO week or, with no week, for all time."""

    forest = models.ForeignKey(CrowdForest, models.CASCADE, related_name="standings")
    player = models.ForeignKey(Player, models.CASCADE, related_name="standings")
    week = models.CharField(max_length=8, blank=True)
    n_hands = models.PositiveIntegerField(help_text="In any mode.")
    n_rated = models.PositiveIntegerField(help_text="Drafts begun. One unfinished has 0 points.")
    total_points = models.FloatField()
    rating = models.FloatField(null=True)
    error = models.FloatField()
    listed = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["forest", "player", "week"], name="one_standing")
        ]
        indexes = [
            models.Index(fields=["forest", "week", "-rating"], name="by_rating"),
            models.Index(fields=["forest", "week", "-n_hands"], name="by_volume"),
        ]

    def __str__(self) -> str:
        return str(self.player)


class DuelRating(models.Model):
    """openskill's belief about one player in one study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="duel_ratings")
    player = models.ForeignKey(Player, models.CASCADE, related_name="duel_ratings")
    mu = models.FloatField()
    sigma = models.FloatField()
    ordinal = models.FloatField(default=0, help_text="What the player is nearly sure to exceed.")
    n_duels = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "player"], name="one_duel_rating")]
        indexes = [models.Index(fields=["study", "-ordinal"], name="by_ordinal")]

    def __str__(self) -> str:
        return str(self.player)


class AutomatedForest(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="automated")
    kind = models.CharField(max_length=10, choices=MACHINE_NAMES)
    n_trees = models.PositiveIntegerField("trees")
    auc = models.FloatField("OOB AUC")
    leaders = models.JSONField()
    votes_file = models.CharField(max_length=64)
    gains_file = models.CharField(max_length=64)
    rules_version = models.PositiveSmallIntegerField()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "kind"], name="one_of_a_kind")]

    def __str__(self) -> str:
        return self.get_kind_display()
