"""What the user writes.

A `catalog` collects functions as `parts`, whose annotations become checks (`typed`, with `dates`). A part may
return one of the `outputs` in place of a plain value, and may run on the `pieces` of a plan that one of the
`views` cuts it into. `answers` has the questions, and the kinds of answer that they take.
"""
