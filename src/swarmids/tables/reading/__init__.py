"""From tables to records: which column is the label, which are features, and which would leak."""
