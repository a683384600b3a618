"""scikit-learn estimators: thin classes over `shoal.cluster`."""
