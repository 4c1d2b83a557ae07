"""Projects, the roles that people have in them, and the gate that every request passes."""
