"""Models as files of plain data."""
