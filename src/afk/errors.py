"""The root of afk's errors."""


class AfkError(Exception):
    """A failure whose text is fit to show: it names the cause and holds no secret."""


class ConfigError(AfkError):
    """The config is missing or wrong."""


class StorageError(AfkError):
    """State could not be read or written, as when the disk is full."""
