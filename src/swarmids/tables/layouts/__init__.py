"""The field's data sets, each a declaration of its columns, their roles and its attack families."""
