"""Users' text, made safe to show on one line."""


def printable(text: str) -> str:
    """`text` with line breaks, terminal escapes and other invisible characters spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
