"""Fitted forms. Scoring, top-N and cold start live here, once."""
