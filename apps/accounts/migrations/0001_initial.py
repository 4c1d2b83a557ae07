import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import apps.core.secrets
import apps.core.text


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("hosts", "0001_initial"),
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Account",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.CharField(
                        error_messages={"unique": "Another account has this name."},
                        help_text="A short name, such as anthropic or team-key.",
                        max_length=50,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9]([a-z0-9_-]*[a-z0-9])?\\Z",
                                "Use lower-case letters and digits, with hyphens or underscores between them.",
                            )
                        ],
                        verbose_name="name",
                    ),
                ),
                (
                    "runtime",
                    models.CharField(
                        choices=[("claude", "Claude Code")],
                        default="claude",
                        error_messages={"invalid_choice": "This version runs only claude, not %(value)s."},
                        max_length=20,
                        verbose_name="runtime",
                    ),
                ),
                (
                    "scripted",
                    models.BooleanField(
                        default=False,
                        help_text="Needs no key and costs nothing. The real CLI runs, but its replies come from a fixed script.",
                        verbose_name="scripted model",
                    ),
                ),
                ("api_key", apps.core.secrets.SealedField(blank=True, verbose_name="API key")),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="For a compatible endpoint: what ANTHROPIC_BASE_URL would hold. Empty means Anthropic.",
                        max_length=300,
                        validators=[apps.core.text.validate_endpoint],
                        verbose_name="base URL",
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        blank=True,
                        help_text="For workers that name none. Empty means sonnet.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A\\w[\\w.:/@+-]*\\Z", "Give one model name, such as sonnet or claude-opus-5-6."
                            )
                        ],
                        verbose_name="default model",
                    ),
                ),
                (
                    "max_concurrent",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Further turns wait. Empty means no limit.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="turns at once",
                    ),
                ),
                (
                    "share_on_use",
                    models.BooleanField(
                        default=True,
                        help_text="A site admin can also give it to a worker of another project, which adds that project here.",
                        verbose_name="share on use",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="added")),
                (
                    "host",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="hosts.host", verbose_name="host"
                    ),
                ),
                (
                    "projects",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Their admins can give this account to workers.",
                        related_name="accounts",
                        to="projects.project",
                        verbose_name="projects",
                    ),
                ),
            ],
            options={
                "verbose_name": "account",
            },
        ),
    ]
