"""Whether a text contains a quote, and whether it states a value."""

from .citation import CitationFault, citation_fault, contains_quote, value_in_text

__all__ = ["CitationFault", "citation_fault", "contains_quote", "value_in_text"]
