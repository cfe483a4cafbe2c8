"""`app.SECTIONS` names the module of each command."""
