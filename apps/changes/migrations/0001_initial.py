import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import apps.core.secrets
import apps.core.text


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        ("turns", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Branch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=250, verbose_name="branch")),
                ("commit", models.CharField(max_length=40)),
                ("ahead", models.IntegerField(default=0, verbose_name="commits")),
                ("pushed", models.CharField(blank=True, max_length=40)),
                ("pull", models.IntegerField(null=True, verbose_name="pull request")),
                ("merged", models.CharField(blank=True, max_length=40)),
                ("changed_at", models.DateTimeField(auto_now=True, verbose_name="changed")),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "branch",
            },
        ),
        migrations.CreateModel(
            name="Check",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("commit", models.CharField(blank=True, max_length=40)),
                (
                    "state",
                    models.CharField(
                        choices=[("running", "Running"), ("passed", "Passed"), ("failed", "Failed")],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("log", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "branch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checks",
                        to="changes.branch",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "check",
            },
        ),
        migrations.CreateModel(
            name="Checkout",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("branch", models.CharField(blank=True, max_length=250, verbose_name="branch")),
                ("task_id", models.BigIntegerField(null=True)),
                ("set_up_with", models.TextField(blank=True)),
                ("size", models.BigIntegerField(null=True, verbose_name="size")),
                ("used_at", models.DateTimeField(verbose_name="last used")),
                ("surveyed_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "seat",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="checkout", to="turns.seat"
                    ),
                ),
            ],
            options={
                "verbose_name": "checkout",
            },
        ),
        migrations.AddField(
            model_name="branch",
            name="checkout",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="branches", to="changes.checkout"
            ),
        ),
        migrations.CreateModel(
            name="Repository",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "location",
                    models.CharField(
                        help_text="An https or ssh URL. A site admin can also give a repository's folder on this machine.",
                        max_length=500,
                        verbose_name="URL or path",
                    ),
                ),
                ("vouched_for", models.BooleanField(default=False)),
                ("token", apps.core.secrets.SealedField(blank=True, verbose_name="token")),
                ("ssh_key", apps.core.secrets.SealedField(blank=True)),
                ("ssh_public_key", models.CharField(blank=True, max_length=200, verbose_name="deploy key")),
                (
                    "base",
                    models.CharField(
                        blank=True,
                        help_text="Empty means its default.",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A(?!.*\\.\\.)\\w[\\w./+@-]*\\Z", "Give a branch's name, such as main."
                            )
                        ],
                        verbose_name="base branch",
                    ),
                ),
                (
                    "api_url",
                    models.CharField(
                        blank=True,
                        help_text="Only for GitHub Enterprise Server: https://HOST/api/v3",
                        max_length=300,
                        validators=[apps.core.text.validate_endpoint],
                        verbose_name="GitHub API URL",
                    ),
                ),
                (
                    "goes_without",
                    models.BooleanField(
                        default=False,
                        help_text="Workers then get empty folders for submodules, and pointer files for what is in LFS.",
                        verbose_name="go without submodules and LFS",
                    ),
                ),
                (
                    "setup_command",
                    models.TextField(
                        blank=True,
                        help_text="Run once in each new checkout, and again when you change it.",
                        verbose_name="set-up command",
                    ),
                ),
                (
                    "test_command",
                    models.TextField(
                        blank=True, help_text="What Check runs, after the set-up.", verbose_name="test command"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("cloning", "Cloning"), ("ready", "Ready"), ("failed", "Failed")],
                        default="cloning",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                ("problem", models.TextField(blank=True)),
                ("fetched_at", models.DateTimeField(blank=True, null=True, verbose_name="last fetched")),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "repository",
            },
        ),
        migrations.CreateModel(
            name="Service",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.CharField(
                        help_text="Workers are told this.",
                        max_length=50,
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
                    "host",
                    models.CharField(
                        help_text="As this machine reaches it.",
                        max_length=253,
                        validators=[django.core.validators.RegexValidator("\\A[\\w.:-]+\\Z")],
                        verbose_name="host",
                    ),
                ),
                (
                    "port",
                    models.PositiveIntegerField(
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(65535),
                        ],
                        verbose_name="port",
                    ),
                ),
                (
                    "inner_port",
                    models.PositiveIntegerField(
                        help_text="Workers connect to 127.0.0.1 on this port, without asking.",
                        validators=[
                            django.core.validators.MinValueValidator(1024),
                            django.core.validators.MaxValueValidator(28000),
                        ],
                        verbose_name="port in the sandbox",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "service",
            },
        ),
        migrations.CreateModel(
            name="Setting",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("variable", "Variable"), ("file", "File")],
                        default="variable",
                        max_length=10,
                        verbose_name="kind",
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Such as DATABASE_URL, or a path such as web/.npmrc.",
                        max_length=200,
                        verbose_name="name",
                    ),
                ),
                ("value", apps.core.secrets.SealedField(blank=True, verbose_name="value")),
                (
                    "masked",
                    models.BooleanField(
                        default=True,
                        help_text="Hides values of 8 characters or more in messages, cards, diffs and logs.",
                        verbose_name="mask it",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "setting",
            },
        ),
        migrations.AddConstraint(
            model_name="branch",
            constraint=models.UniqueConstraint(fields=("checkout", "name"), name="one_row_per_branch"),
        ),
        migrations.AddConstraint(
            model_name="service",
            constraint=models.UniqueConstraint(
                fields=("project", "inner_port"),
                name="one_service_per_port",
                violation_error_code="inner_port",
                violation_error_message="Another service has this port.",
            ),
        ),
        migrations.AddConstraint(
            model_name="setting",
            constraint=models.UniqueConstraint(
                fields=("project", "kind", "name"),
                name="one_setting_per_name",
                violation_error_code="name",
                violation_error_message="This name is taken.",
            ),
        ),
    ]
