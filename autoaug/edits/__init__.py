"""Word operations on raw text, the spans that they must spare, and their synonyms."""
