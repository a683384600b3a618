"""The steps of a run as a teacher would write them, each method from the events that it reports."""
