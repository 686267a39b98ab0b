"""Git clean filter: copy uv.lock from stdin to stdout without any download address."""

import re
import sys

text = sys.stdin.read()
text = re.sub(r'registry = "[^"]*"', 'registry = "index"', text)
text = re.sub(r"^sdist = .*\n", "", text, flags=re.MULTILINE)
text = re.sub(r"^wheels = \[\n(?:    .*\n)*\]\n", "", text, flags=re.MULTILINE)
text = re.sub(r"^\n\[package\.metadata[^\n]*\]\n(?:.+\n)*", "", text, flags=re.MULTILINE)
sys.stdout.write(text)
