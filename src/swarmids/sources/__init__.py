"""Whatever the user names, be it tables or traffic: reading it, training and calibrating on it."""
