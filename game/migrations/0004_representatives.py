import hashlib
import io

import django.db.models.deletion
import numpy as np
from django.db import migrations, models


def unpack_archives(apps, schema_editor):
    """Tallies and representatives were NumPy archives."""
    Representative = apps.get_model("game", "Representative")
    forests = apps.get_model("game", "CrowdForest").objects.all()
    for forest in forests.exclude(representatives=b""):
        with np.load(io.BytesIO(forest.representatives)) as stored:
            signatures = [row.astype("<f4").tobytes() for row in stored["signatures"]]
            scores = stored["scores"].tolist()
        for signature, score in zip(signatures, scores, strict=True):
            digest = hashlib.sha256(signature).hexdigest()[:32]
            Representative.objects.create(
                forest=forest, score=score, digest=digest, signature=signature
            )
    for rows in (forests, apps.get_model("game", "Contribution").objects.all()):
        for pk in list(rows.exclude(tally=b"").values_list("pk", flat=True)):
            with np.load(io.BytesIO(rows.only("tally").get(pk=pk).tally)) as stored:
                parts = [stored[name].ravel() for name in ("weight", "votes", "used", "gains")]
            rows.filter(pk=pk).update(tally=np.concatenate(parts, dtype="<f8").tobytes())


class Migration(migrations.Migration):
    dependencies = [("game", "0003_away_duellists")]

    operations = [
        migrations.CreateModel(
            name="Representative",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("score", models.FloatField()),
                ("digest", models.CharField(max_length=32)),
                ("signature", models.BinaryField()),
                (
                    "forest",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="game.crowdforest",
                    ),
                ),
            ],
        ),
        migrations.RunPython(unpack_archives),
        migrations.RemoveField(model_name="crowdforest", name="representatives"),
    ]
