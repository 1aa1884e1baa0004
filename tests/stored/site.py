"""A small synthetic site, kept as a backup for each version of the database and its files.

After a change to a stored format, add the next one, and never replace an old one:

    HGF_DATA_DIR=$(mktemp -d) python -m tests.stored.site make tests/stored/5
"""

import json
import os
import sys
from pathlib import Path

import django
from django.core.management import call_command


def make(name):
    from django.contrib.auth.models import User

    from game.models import Player
    from game.services import analyses, duels
    from tests import factories

    call_command("migrate", verbosity=0)
    factories.annotate()
    owner = User.objects.create_user("researcher", is_staff=True)
    cohorts = {
        "practice": factories.cohort(1, n_samples=60),
        "sealed": factories.cohort(2, n_samples=40),
    }
    study = factories.open_study(owner=owner, **cohorts)
    players = [Player.objects.create(name=f"Scripted {number}") for number in range(3)]
    for seed, player in enumerate(players * 2):
        factories.play(study, player, seed)
    factories.plant(study, players[0], {"genes": factories.SIGNAL[:3]}, note="A line on why")
    duel = duels.invite(player=players[0], study=study, slow=True)
    duels.accept(player=players[1], game_id=duel.pk)
    asked = {"sample": "", "n_neighbours": 3, "n_genes": 20}
    cohort = study.parts.get(role="practice").cohort
    analyses.start("neighbours", owner=owner, study=None, cohort=cohort, settings=asked, seed=0)
    call_command("reveal", "--study", study.slug, "--noinput")
    call_command("backup", f"{name}.zip")
    Path(f"{name}.json").write_text(json.dumps(facts(), indent=1) + "\n")


def facts():
    """Read as the pages read them, from rows and from stored files."""
    from game import store
    from game.models import Analysis, Cohort, CrowdForest, Game, Hand, Verdict
    from game.services import analyses, cohorts, packing, tables

    forest = CrowdForest.objects.get(simulated=False)
    table = tables.table_of(forest.study)
    hands = Hand.objects.accepted().order_by("entry")
    return {
        "hands": [f"{h.holder}: {' '.join(h.genes)}, {h.points:.3f}, {h.note}" for h in hands],
        "forest": round(table.scorer.auc(packing.unpack_tally(forest.tally, table).votes[0]), 6),
        "unfinished": Game.objects.filter(finished_at=None).count(),
        "cohorts": {
            cohort.name: round(float(cohorts.values_of(cohort, cohorts.genes_of(cohort)).sum()), 1)
            for cohort in Cohort.objects.order_by("pk")
        },
        "analyses": [analyses.summary_of(one)["headline"] for one in Analysis.objects.all()],
        "verdicts": [
            [verdict.sentence, store.get_json(verdict.result_file)["n_hands"]]
            for verdict in Verdict.objects.all()
        ],
    }


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "hgf.settings"
    # A backup holds its site's key, and this one is published.
    os.environ["HGF_SECRET_KEY"] = "only-for-the-stored-test-sites"
    django.setup()
    if sys.argv[1] == "make":
        make(sys.argv[2])
    else:
        print(json.dumps(facts()))
