"""Three sensors serve all feeds: `landing`, `resume` and `alerts`."""
