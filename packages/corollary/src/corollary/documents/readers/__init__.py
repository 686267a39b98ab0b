"""Making a document's text from a file, with its tables as Markdown and its pages marked.

`file` picks the reader: `delimited`, `workbook`, `html` or `pdf`, whose pages `layout` puts in order. Each
gives paragraphs and grids. `columns` lines up the cells of a grid, and `blocks` writes the text.
"""

from .file import read_file

__all__ = ["read_file"]
