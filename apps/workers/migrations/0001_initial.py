import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import apps.core.secrets
import apps.core.text
import apps.workers.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="McpServer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.CharField(
                        help_text="Rules call its tools mcp__NAME__TOOL.",
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A(?!room\\Z)[a-z0-9]+(-[a-z0-9]+)*\\Z",
                                "Use lower-case letters, digits and hyphens, and not “room”.",
                            )
                        ],
                        verbose_name="name",
                    ),
                ),
                (
                    "url",
                    models.CharField(
                        help_text="Its Streamable HTTP endpoint.",
                        max_length=300,
                        validators=[apps.core.text.validate_endpoint],
                        verbose_name="URL",
                    ),
                ),
                (
                    "header",
                    models.CharField(
                        default="Authorization",
                        max_length=64,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z][A-Za-z0-9-]*\\Z", "A header's name has letters, digits and hyphens."
                            )
                        ],
                        verbose_name="credential's header",
                    ),
                ),
                ("secret", apps.core.secrets.SealedField(blank=True, verbose_name="credential")),
                ("vouched_for", models.BooleanField(default=False)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "MCP server",
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "handle",
                    models.CharField(
                        help_text="What people type after @ to wake it.",
                        max_length=32,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9]([a-z0-9_-]*[a-z0-9])?\\Z",
                                "Use lower-case letters and digits, with hyphens or underscores between them.",
                            )
                        ],
                        verbose_name="handle",
                    ),
                ),
                ("name", models.CharField(help_text="Shown beside its messages.", max_length=100, verbose_name="name")),
                (
                    "role",
                    models.CharField(
                        help_text="A few words. Its teammates are told this.", max_length=200, verbose_name="role"
                    ),
                ),
                (
                    "colour",
                    models.CharField(
                        choices=[
                            ("indigo", "Indigo"),
                            ("teal", "Teal"),
                            ("amber", "Amber"),
                            ("rose", "Rose"),
                            ("sky", "Sky"),
                            ("green", "Green"),
                            ("violet", "Violet"),
                            ("orange", "Orange"),
                        ],
                        default="indigo",
                        max_length=10,
                        verbose_name="colour",
                    ),
                ),
                (
                    "soul",
                    models.TextField(
                        blank=True,
                        help_text="Who it is and how it works, in Markdown. A change applies from its next turn.",
                        validators=[django.core.validators.MaxLengthValidator(50000)],
                        verbose_name="soul",
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        blank=True,
                        help_text="sonnet, opus, haiku or a full model name. Empty means the account's default.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A\\w[\\w.:/@+-]*\\Z", "Give one model name, such as sonnet or claude-opus-5-6."
                            )
                        ],
                        verbose_name="model",
                    ),
                ),
                (
                    "coordinator",
                    models.BooleanField(
                        default=False,
                        help_text="Answers messages that mention nobody. A project has one.",
                        verbose_name="coordinator",
                    ),
                ),
                (
                    "autonomy",
                    models.CharField(
                        choices=[("manual", "Manual"), ("auto", "Auto"), ("full", "Full")],
                        default="manual",
                        help_text="Manual asks for all but reading in its own folder. Auto also edits there, and runs everyday build, test and local git commands. Full asks nothing.",
                        max_length=10,
                        verbose_name="autonomy",
                    ),
                ),
                (
                    "allow_rules",
                    models.TextField(
                        blank=True,
                        help_text="One rule a line, such as Bash(npm test:*) or Edit(docs/**).",
                        validators=[django.core.validators.MaxLengthValidator(50000)],
                        verbose_name="allow",
                    ),
                ),
                (
                    "ask_rules",
                    models.TextField(
                        blank=True,
                        help_text="These ask, even where they would be allowed. Full ignores them.",
                        validators=[django.core.validators.MaxLengthValidator(50000)],
                        verbose_name="ask",
                    ),
                ),
                (
                    "deny_rules",
                    models.TextField(
                        blank=True,
                        help_text="Such as Bash(git push:*) or Read(.env). Deny wins over all else.",
                        validators=[django.core.validators.MaxLengthValidator(50000)],
                        verbose_name="deny",
                    ),
                ),
                (
                    "tools",
                    models.JSONField(blank=True, default=apps.workers.models.list_default_tools, verbose_name="tools"),
                ),
                (
                    "subfolder",
                    models.CharField(
                        blank=True,
                        help_text="Where in its checkout it starts, such as apps/api. Rules' paths still start at the top.",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "(?i)\\A(?!(.*/)?(\\.\\.?|\\.git)(/|\\Z))[\\w.@][\\w.@+ -]*(/[\\w.@+ -]+)*\\Z",
                                "Give a path inside the checkout, such as apps/api.",
                            )
                        ],
                        verbose_name="working subfolder",
                    ),
                ),
                (
                    "turn_minutes",
                    models.FloatField(
                        default=60,
                        help_text="A turn is ended after this long. Waiting for people does not count.",
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(1440),
                        ],
                        verbose_name="minutes per turn",
                    ),
                ),
                (
                    "specialities",
                    models.CharField(
                        blank=True,
                        help_text="Tags, between commas. Its teammates are told these.",
                        max_length=200,
                        verbose_name="specialities",
                    ),
                ),
                (
                    "wakes_anyone",
                    models.BooleanField(
                        default=True,
                        help_text="If not, it may wake only those ticked below.",
                        verbose_name="may wake any teammate",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="added")),
                ("retired_at", models.DateTimeField(blank=True, null=True)),
                (
                    "account",
                    models.ForeignKey(
                        help_text="A site admin adds and shares these.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="accounts.account",
                        verbose_name="account",
                    ),
                ),
                (
                    "can_message",
                    models.ManyToManyField(blank=True, related_name="+", to="workers.worker", verbose_name="may wake"),
                ),
                (
                    "mcp_servers",
                    models.ManyToManyField(
                        blank=True, related_name="+", to="workers.mcpserver", verbose_name="MCP servers"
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
                "verbose_name": "worker",
            },
        ),
        migrations.CreateModel(
            name="AllowedHost",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "address",
                    models.CharField(
                        help_text="A host or *.domain, with :port unless it is 80 or 443.",
                        max_length=300,
                        verbose_name="address",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="added")),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "allowed host",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("project", "address"),
                        name="one_row_per_host",
                        violation_error_code="address",
                        violation_error_message="This host is allowed already.",
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="mcpserver",
            constraint=models.UniqueConstraint(
                fields=("project", "slug"),
                name="one_server_per_name",
                violation_error_code="slug",
                violation_error_message="Another server here has this name.",
            ),
        ),
        migrations.AddConstraint(
            model_name="worker",
            constraint=models.UniqueConstraint(
                condition=models.Q(("retired_at", None)),
                fields=("project", "handle"),
                name="one_worker_per_handle",
                violation_error_code="handle",
                violation_error_message="Another worker here has this handle.",
            ),
        ),
    ]
