"""Time this package and its peers in turns, and print the ratios."""
