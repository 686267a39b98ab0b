"""What differs between coding agents.

`profiles` has each agent's settings file, tools and form of answer, and `payload` reads the JSON that it
sends. `user` says where the rules and logs of `install --user` lie.
"""
