"""The failures that fastclust expects, each with a message meant for the user."""


class FastclustError(Exception):
    """A job cannot be done. The command prints the message and exits with status 1."""


class UsageError(FastclustError, ValueError):
    """The call itself is wrong. The command prints the message and exits with status 2."""


class UnreadableError(FastclustError):
    """One file cannot be read. Its row is ``skipped``, with the message as the reason."""


class FeaturelessError(FastclustError):
    """One input shows too little to compare. Its row is ``unmatched``, with the message."""
