"""Reading a shell command as text. Nothing here looks at the disk, so a stored command reads the same later.

`syntax` parses the text, with `repairs` where the grammar rejects valid bash, and `words` removes the
quoting. `script` walks the tree and lists the simple commands (`command`), keeping track of each shell's
folder and variables (`process`). It looks inside programs that start other programs (`wrappers`) and inside
scripts that are handed to a shell (`nested`). `options` tells a program's options from its operands, and
`output` says where a command's output ends up.
"""
