from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("project_id", models.BigIntegerField(null=True)),
                ("at", models.DateTimeField(verbose_name="time")),
                ("person_id", models.BigIntegerField(null=True)),
                ("person", models.CharField(max_length=254, verbose_name="person")),
                ("worker", models.CharField(max_length=64, verbose_name="worker")),
                ("action", models.CharField(max_length=64, verbose_name="action")),
                ("target_type", models.CharField(max_length=64)),
                ("target_id", models.BigIntegerField()),
                ("target", models.CharField(max_length=254, verbose_name="object")),
                ("changes", models.JSONField(verbose_name="changes")),
                ("digest", models.CharField(max_length=64)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project_id", "id"], name="audit_chain"),
                    models.Index(condition=models.Q(("project_id", None)), fields=["id"], name="audit_site_chain"),
                    models.Index(fields=["target_type", "target_id", "id"], name="audit_history"),
                ],
            },
        ),
    ]
