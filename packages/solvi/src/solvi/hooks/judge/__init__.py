"""From an action and the rules to a stored verdict."""
