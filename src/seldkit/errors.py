"""The one exception that stands for a user's mistake."""


class SeldkitError(Exception):
    """Input that cannot be used. The message names the file, the cause and the fix."""


def describe(error: Exception) -> str:
    """In one line. Of pydantic's problems, the first few, each after the name of its field."""
    from pydantic import ValidationError  # Slow to import.

    if not isinstance(error, ValidationError):
        return str(error).partition("\n")[0]
    problems = []
    for problem in error.errors()[:3]:
        fields = [part for part in problem["loc"] if isinstance(part, str)]
        problems.append(": ".join([*fields[-1:], problem["msg"].removeprefix("Value error, ")]))
    return "; ".join(problems)
