"""The `unswayed` command."""
