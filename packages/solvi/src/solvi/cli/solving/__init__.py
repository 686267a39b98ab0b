"""The verbs that look for something: `solvi search` and `solvi plan`.

`plan_inputs` reads an earlier plan and its pins, and `running` holds what both verbs need for a long run.
"""
