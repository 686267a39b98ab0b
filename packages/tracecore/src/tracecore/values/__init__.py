"""Values as tagged JSON, their hashes, and the fingerprints of functions.

`codec` turns a value into JSON data and back. It knows the containers and the user's classes itself, and
takes the standard library's other types from `tags`, NumPy's from `arrays` and pandas' from `frames`.
`digests` hashes what `codec` writes, and `columns` writes that text faster for a large value. `fingerprints`
hashes a function with all that it reads, using the outline of its code that `syntax` gives.
"""
