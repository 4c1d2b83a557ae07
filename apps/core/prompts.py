"""Text for workers, from the templates in templates/prompts/."""

import re
from typing import Any

from django.template import Context, engines

OUR_TAGS = re.compile(r"<(?=[\s/]{0,20}(?:message|earlier|untrusted|quote|room|file|system-reminder)\b)", re.IGNORECASE)


def render_prompt(name: str, **context: Any) -> str:
    template = engines["django"].engine.get_template(f"prompts/{name}.md")  # type: ignore[attr-defined]
    return template.render(Context(context, autoescape=False, use_l10n=False)).strip()


def defuse(text: str) -> str:
    """Text cannot close its own fence, or open one under another name."""
    return OUR_TAGS.sub("&lt;", text)
