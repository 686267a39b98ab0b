"""The one exception that the guard raises on purpose."""


class HookError(ValueError):
    """Input that the guard cannot use. The message names the cause and is fit to show."""
