"""The errors that users are meant to read. Each message names the file, the cause and the next step."""


class ReplayError(Exception):
    """The root of every error that replay raises on purpose."""


class UsageError(ReplayError, ValueError):
    """An argument is malformed or past a limit: exit status 2 on the command line, 400 over HTTP."""


class UnreadableError(ReplayError):
    """A capture has no text to show, such as an image, a scan or an empty script shell. The message says why."""


class LimitError(UnreadableError):
    """A capture is past a stated limit. Unlike an image, it is reported as a problem of the build."""
