"""Segmenting a table: preparing it, clustering it, describing the result, and saving the model."""
