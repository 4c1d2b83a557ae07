"""Checks on the project as a whole."""

import re
from pathlib import Path

from django.core.management import call_command

from apps.core.tags import icon

ROOT = Path(__file__).parent.parent


def test_no_migration_is_missing(db):
    call_command("makemigrations", check=True, dry_run=True)


def test_django_finds_no_fault(db):
    call_command("check", fail_level="WARNING")


def test_every_icon_exists():
    names = {
        name for file in ROOT.glob("templates/**/*.html") for name in re.findall(r'icon "(.+?)"', file.read_text())
    }
    assert len(names) > 10 and all(map(icon, names))
