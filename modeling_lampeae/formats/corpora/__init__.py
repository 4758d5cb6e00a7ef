"""A reader for each corpus format and ontology file."""
