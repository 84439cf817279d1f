"""Pure functions from votes to radii: no models, no files."""
