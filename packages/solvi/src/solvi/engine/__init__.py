"""Running a plan of steps on one input, and deciding from its records.

`intake` turns what the caller passed into the given facts, and `digests` hashes them. `steps` calls one part
and judges what it returns, `execute` does so for a whole plan, and `concurrent` does the same in threads or
on an event loop.

Each step leaves a record (`records`), which has a kind from `failures` if it set no fact. `verdict` derives
each question's answer from those records.
"""
