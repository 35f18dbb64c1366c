"""The one exception that stands for a user's mistake."""


class SeldkitError(Exception):
    """Input that cannot be used. The message names the file, the cause and the fix."""
