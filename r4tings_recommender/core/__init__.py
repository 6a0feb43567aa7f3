"""Params, validation, id indexing, blocks and saving. Nothing here names an algorithm."""
