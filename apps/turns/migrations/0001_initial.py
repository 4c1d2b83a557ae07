import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("chat", "0001_initial"),
        ("projects", "0001_initial"),
        ("workers", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Chain",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("trust", models.CharField(choices=[("full", "Full"), ("guest", "Guest")], max_length=10)),
                ("origin_kind", models.CharField(max_length=30)),
                ("origin_id", models.BigIntegerField()),
                ("turns_used", models.IntegerField(default=0)),
                ("continued", models.BooleanField(default=False)),
                (
                    "limit_notice",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="paused_chain",
                        to="chat.message",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "starter",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("trust", models.CharField(choices=[("full", "Full"), ("guest", "Guest")], max_length=10)),
                ("key", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("session", models.UUIDField(null=True)),
                ("seen_seq", models.BigIntegerField(default=0)),
                ("context_tokens", models.IntegerField(default=0)),
                ("fresh_after_seq", models.BigIntegerField(default=0)),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="seats", to="chat.channel"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="seats", to="workers.worker"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Working"),
                            ("waiting", "Waiting for approval"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("stopped", "Stopped"),
                        ],
                        default="queued",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                ("attempt", models.IntegerField(default=0)),
                ("crashes", models.IntegerField(default=0)),
                ("lease_until", models.DateTimeField(null=True)),
                ("resend_at", models.DateTimeField()),
                ("retried", models.BooleanField(default=False)),
                ("task_id", models.BigIntegerField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="started")),
                ("ended_at", models.DateTimeField(null=True, verbose_name="ended")),
                (
                    "account",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="accounts.account"
                    ),
                ),
                (
                    "chain",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="turns", to="turns.chain"
                    ),
                ),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="chat.channel",
                        verbose_name="channel",
                    ),
                ),
                (
                    "outcome",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="turn", to="chat.message"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "seat",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="turns", to="turns.seat"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workers.worker",
                        verbose_name="worker",
                    ),
                ),
            ],
            options={
                "verbose_name": "turn",
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("direct", models.BooleanField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "queued"),
                            ("running", "working"),
                            ("answered", "answered"),
                            ("failed", "failed"),
                            ("stopped", "stopped"),
                            ("paused", "paused"),
                            ("refused", "not woken"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("busy", "waiting for its current turn to end"),
                            ("account_busy", "waiting for a free place on its account"),
                            ("host_busy", "waiting for a free place on its host"),
                            ("cloning", "waiting for the repository to be cloned"),
                            ("disk_low", "waiting, because its host's disk is nearly full"),
                            ("host_offline", "waiting for its host to come back"),
                            ("approval", "waiting for an approval"),
                            ("interrupted", "was cut off, and will carry on"),
                            ("nothing_to_add", "had nothing to add"),
                            ("chain_limit", "paused at the turn limit"),
                            ("too_many", "not woken: a worker's message wakes at most three"),
                            ("not_allowed", "not woken: the writer may not wake it"),
                            ("not_here", "not woken: it is not in this channel"),
                            ("retired", "not woken: it has retired"),
                            ("no_account", "not woken: its account is no longer shared with this project"),
                            ("starter_gone", "not woken: the person who asked no longer has access"),
                            ("task_changed", "not woken: the task has moved on"),
                            ("deleted", "not woken: the message was deleted"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "chain",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="turns.chain"
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="chat.message",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workers.worker"
                    ),
                ),
                (
                    "seat",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="turns.seat",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="deliveries",
                        to="turns.turn",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="seat",
            constraint=models.UniqueConstraint(fields=("channel", "worker", "trust"), name="one_seat_per_place"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(fields=["project", "id"], name="turn_list"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(condition=models.Q(("task_id__isnull", False)), fields=["task_id"], name="turn_task"),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("seat",), name="one_turn_per_seat"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(condition=models.Q(("state", "queued")), fields=["seat"], name="delivery_pending"),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(fields=("message", "worker"), name="one_delivery_per_recipient"),
        ),
    ]
