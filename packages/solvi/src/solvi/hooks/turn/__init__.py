"""What spans several calls of one turn, which runs from a person's prompt to the agent's stop.

`watch` compares the disk with how it was at the prompt, through `memory`, and `verbs` answers the agent with
what it found; `stop_rules` runs the commands that must pass first. `passes` lets one call through on a
person's word, and `twins` keeps a user's hook and a project's from both judging the same call. Both
`memory` and `twins` keep their data in the small locked files of `files`.
"""
