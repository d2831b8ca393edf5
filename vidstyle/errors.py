"""The errors that vidstyle raises. Each message is one line: the cause, then the cure."""


class VidstyleError(Exception):
    """Base of every error that is the input's or the machine's fault, not a bug."""


class UsageError(VidstyleError):
    """The settings, the range or the output name make no sense."""


class InputError(VidstyleError):
    """A film, painting or style file is missing, unreadable or damaged."""


class OutputError(VidstyleError):
    """The result cannot be written, or writing it would destroy another file."""


class ModelError(VidstyleError):
    """Pretrained weights cannot be found, fetched or trusted."""


class DeviceError(VidstyleError):
    """The GPU has too little free memory."""


class FarmError(VidstyleError):
    """A Dask scheduler cannot be reached, or its workers keep dying."""
