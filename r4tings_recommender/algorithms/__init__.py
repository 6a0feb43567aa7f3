"""One estimator a file: its Params, its formula and its loop."""
