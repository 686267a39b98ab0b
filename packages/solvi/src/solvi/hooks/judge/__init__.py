"""From an action and the rules to a stored verdict. Nothing here reads the project's files.

`checks` and `command_checks` say what one rule finds. `verdict` runs them all within the `timelimit`, hides
secrets by `masking` and words the reason. `decision` stores the result as an ordinary solvi decision.
"""
