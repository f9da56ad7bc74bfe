"""File forms: from bytes to blocks of cells, knowing nothing of what the columns mean."""
