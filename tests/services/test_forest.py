import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import forests
from game import store, tasks
from game.models import CrowdForest, Job, Representative
from game.rules import machines, novelty
from game.services import representatives, simulation, training
from game.services.tables import table_of
from tests import factories

CARDS = ["G000", "G030", "G043", "G056", "G107"]


def human(study):
    return study.crowds.get(simulated=False)


def test_a_new_forest_is_empty(study):
    assert (human(study).n_hands, human(study).leaders["human"]) == (0, [])
    assert study.automated.count() == 4


def test_the_forest_is_the_capped_vote_of_its_hands(study, player, outsider):
    hands = [factories.play(study, player, seed) for seed in range(12)]
    hands.append(factories.play(study, outsider, seed=99))
    scorer, weights = table_of(study).scorer, [10 / 12] * 12 + [1]
    own = np.average(scorer.votes([hand.genes for hand in hands]), 0, weights)
    shadow = np.average(scorer.votes([hand.shadow_genes for hand in hands]), 0, weights)
    machines = [store.get_array(forest.votes_file) for forest in study.automated.all()]
    assert human(study).curve[-1] == pytest.approx(
        {
            "hands": 13,
            "human": roc_auc_score(scorer.labels, own[:, 1]),
            "shadow": roc_auc_score(scorer.labels, shadow[:, 1]),
            "ensemble": roc_auc_score(scorer.labels, (own + sum(machines))[:, 1] / 5),
        }
    )
    assert not human(study).hands.exclude(bot="").exists()


def test_a_repeated_recipe_counts_once_and_earns_nothing(study, player, outsider):
    first = factories.play_cards(study, player, CARDS)
    copy = factories.play_cards(study, outsider, CARDS[::-1])
    assert (first.votes, first.novelty) == (True, 1)
    assert (copy.votes, copy.points) == (False, 0)
    assert (human(study).n_hands, human(study).n_entries) == (1, 2)


@pytest.mark.parametrize("represented", [True, False])
def test_swapping_a_gene_for_its_twin_earns_next_to_nothing(study, player, outsider, represented):
    first = factories.play_cards(study, player, CARDS)
    if not represented:
        Representative.objects.all().delete()
    twin = factories.play_cards(study, outsider, [factories.TWINS[1], *CARDS[1:]])
    assert twin.votes
    assert twin.points < 0.05 * first.points


def test_stored_representatives_follow_the_rule_past_their_bound(study):
    rng, forest = np.random.default_rng(0), human(study).pk
    signatures = rng.normal(size=(novelty.MOST_REPRESENTATIVES + 60, 200)).astype(np.float32)
    signatures /= np.linalg.norm(signatures, axis=1, keepdims=True)
    signatures[1::50] = signatures[0]
    expected = novelty.Representatives.empty(200)
    for signature, score in zip(signatures, rng.integers(20, size=999) / 20, strict=False):
        representatives.offer(forest, representatives.kept_by(forest, 200), signature, score)
        expected = expected.offer(signature, score)
    for _ in range(2):
        kept = representatives.kept_by(forest, 200)
        np.testing.assert_array_equal(kept.signatures, expected.signatures)
        np.testing.assert_array_equal(kept.scores, expected.scores)
        representatives.replace(forest, expected)


def test_simulated_hands_form_their_own_forest(study):
    list(simulation.simulate(study, strategy="random", n_games=3, n_players=2, seed=0))
    simulated = study.crowds.get(simulated=True)
    assert (simulated.n_hands, simulated.n_players, human(study).n_entries) == (3, 2, 0)


def test_a_retrain_rebuilds_the_forest_from_the_hands_alone(study, player, outsider):
    for seed in range(3):
        factories.play(study, player, seed)
    factories.play(study, outsider, 0)
    before = human(study)
    CrowdForest.objects.update(tally=b"", curve=[], leaders={}, n_hands=0)
    before.contributions.update(tally=b"")
    job = training.request_retrain(study)

    after = human(study)
    assert (after.curve, after.leaders, after.n_hands) == (before.curve, before.leaders, 3)
    assert after.contributions.get(player=player).tally
    assert Job.objects.get(pk=job.pk).status == "done"


def test_a_hand_played_during_a_retrain_is_kept(study, player, outsider):
    factories.play(study, player, 1)

    def interrupt(share, step):
        if not outsider.hands.exists():
            factories.play(study, outsider, 2)

    training.retrain(study, automated=False, progress=interrupt)
    assert (human(study).n_hands, human(study).trained_entries) == (2, 2)


def test_the_schedule_retrains_only_when_hands_have_come_in(study, player, settings):
    assert settings.CELERY_BEAT_SCHEDULE["retrain"]["task"] == tasks.retrain_changed_studies.name
    tasks.retrain_changed_studies()
    assert not Job.objects.exists()
    factories.play(study, player)
    tasks.retrain_changed_studies()
    tasks.retrain_changed_studies()
    assert list(Job.objects.values_list("task", "status")) == [("retrain", "done")]


@pytest.mark.parametrize(
    ("trained", "new", "left_out", "is_due"),
    [(999, 1, 0, True), (5500, 500, 0, False), (5500, 501, 0, True), (5500, 0, 1, True)],
)
def test_a_large_forest_is_retrained_less_often(study, no_worker, trained, new, left_out, is_due):
    study.crowds.update(
        trained_entries=trained, n_entries=trained + new, trained_revision=0, revision=left_out
    )
    tasks.retrain_changed_studies()
    assert Job.objects.exists() == is_due


def test_a_retrain_in_parts_gives_the_forest_of_one_fit(study, monkeypatch, settings):
    monkeypatch.setattr(machines, "CELLS_TO_SHARE", 0)
    monkeypatch.setattr(machines, "TREES_A_PART", 30)
    settings.SCALED = True
    training.retrain(study)
    for stored in study.automated.all():
        whole = machines.fit(stored.kind, table_of(study))
        np.testing.assert_allclose(
            store.get_array(stored.votes_file), whole.oob_decision_function_, atol=1e-9
        )
        np.testing.assert_allclose(
            store.get_array(stored.gains_file), whole.feature_importances_, atol=1e-9
        )
    assert not Job.objects.exists()


def test_a_groves_mean_splits_are_those_of_its_exported_trees(study):
    def splits(node):
        return 1 + splits(node["left"]) + splits(node["right"]) if "left" in node else 0

    grove = table_of(study).scorer.grow(factories.SIGNAL[:4])
    counted = [splits(forests.export_dict(grove.model, tree)) for tree in range(study.n_trees)]
    assert grove.mean_splits == pytest.approx(np.mean(counted))
