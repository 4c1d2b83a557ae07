"""Every model call, with its tokens and cost."""
