"""One module for each suite of cases."""
