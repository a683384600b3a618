"""Rules with no threshold to choose: a significant shortlist."""
