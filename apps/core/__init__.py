"""What every app stands on: permissions, base pages and forms, Markdown, secrets, the live hub and the registries."""
