import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                (
                    "slug",
                    models.CharField(
                        error_messages={"unique": "Another project has this short name."},
                        help_text="Used in links and in the API.",
                        max_length=50,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9]([a-z0-9_-]*[a-z0-9])?\\Z",
                                "Use lower-case letters and digits, with hyphens or underscores between them.",
                            )
                        ],
                        verbose_name="short name",
                    ),
                ),
                (
                    "chain_turns",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="How many turns may follow from one message before the workers wait for a person.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(200),
                        ],
                        verbose_name="turns per chain",
                    ),
                ),
                (
                    "admins_approve",
                    models.BooleanField(
                        default=False,
                        help_text="Otherwise any member who can read the channel does.",
                        verbose_name="only admins approve",
                    ),
                ),
                (
                    "asks_before_deleting",
                    models.BooleanField(
                        default=False,
                        help_text="At Auto, deleting files in a worker's own folder then asks. Otherwise it is denied.",
                        verbose_name="ask before deleting files",
                    ),
                ),
                (
                    "approval_hours",
                    models.PositiveSmallIntegerField(
                        default=24,
                        help_text="A request that nobody answers in this time is denied.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(720),
                        ],
                        verbose_name="hours to approve",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="added")),
                ("deleted_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "verbose_name": "project",
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("admin", "Admin"), ("member", "Member"), ("guest", "Guest")],
                        default="member",
                        help_text="Admins configure the project. Members chat and approve. Guests see only what they are given.",
                        max_length=10,
                        verbose_name="role",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="added")),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="person",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="projects.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "member",
                "constraints": [models.UniqueConstraint(fields=("project", "person"), name="one_role_per_project")],
            },
        ),
    ]
