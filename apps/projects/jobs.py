"""Removes what a deleted project leaves behind."""

from dataclasses import dataclass

from django.apps import apps
from django.db import connection, transaction
from django_scopes import scope

from apps.core import registries
from apps.projects.models import Project, ProjectRow


@dataclass(frozen=True)
class ProjectPurging:
    """The last chance to remove files, while the rows still name them. No transaction is open."""

    project: Project


def purge_project(project_id: int) -> None:
    project = Project.objects.filter(pk=project_id).exclude(deleted_at=None).first()
    if project is None:
        return
    with scope(project=project_id):
        registries.emit(ProjectPurging(project))
    # In SQL, since Django would load every message to cascade. Foreign keys are checked at the commit.
    with transaction.atomic(), connection.cursor() as cursor:
        for model in apps.get_models():
            if issubclass(model, ProjectRow):
                table = model._meta.db_table
                for field in model._meta.many_to_many:
                    owned = f"{field.m2m_column_name()} IN (SELECT id FROM {table} WHERE project_id = %s)"
                    cursor.execute(f"DELETE FROM {field.m2m_db_table()} WHERE {owned}", [project_id])
                cursor.execute(f"DELETE FROM {table} WHERE project_id = %s", [project_id])
        with scope(project=project_id):
            project.delete()
