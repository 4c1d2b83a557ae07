"""A repository's own notes for agents. They reach the model as text, since the CLI is told to load nothing of it."""

from contextlib import suppress
from pathlib import PurePosixPath

from apps.runner.config import SeatFolders
from apps.runner.files import Unreadable, take_file
from apps.runner.paths import resolve_path
from apps.runner.protocol import Persona

NAMES = ("CLAUDE.md", "AGENTS.md")
MAX_CHARACTERS = 40_000


def add_notes(persona: Persona, folders: SeatFolders, workspace: str) -> Persona:
    found: dict[str, str] = {}
    names = [str(PurePosixPath(folder, name)) for folder in ("", persona.surroundings.subfolder) for name in NAMES]
    for name in dict.fromkeys(names) if persona.notes_preface else ():
        path = PurePosixPath(resolve_path(name, workspace=workspace, on_host=folders.workspace))
        with suppress(Unreadable):
            text = (
                take_file(folders, path, workspace).decode("utf-8-sig", errors="replace").replace("\r\n", "\n").strip()
            )
            found.setdefault(text, name)  # One is often a link to the other, or a copy.
    parts = [f"## {name}\n\n{_cut(text, name)}" for text, name in found.items() if text]
    if not parts:
        return persona
    return persona.model_copy(
        update={"instructions": "\n\n".join([persona.instructions, persona.notes_preface, *parts])}
    )


def _cut(text: str, name: str) -> str:
    return text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}\n\n[The rest is in {name}.]"
