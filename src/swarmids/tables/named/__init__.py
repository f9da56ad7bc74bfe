"""Data sets that go by a name, and are downloaded when they are missing."""
