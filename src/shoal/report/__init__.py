"""Figures, and the HTML page that is made of them."""
