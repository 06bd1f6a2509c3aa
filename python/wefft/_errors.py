"""The exceptions."""


class Error(Exception):
    """The base of every wefft error."""


class BadRequest(Error, ValueError):
    """The request breaks a rule or a limit, on any machine."""


class Unsupported(Error, NotImplementedError):
    """The request is sound, but this build or machine cannot serve it."""


class DeviceError(Error, RuntimeError):
    """A device, a link or a compiler failed, or memory ran out."""


class LinkError(DeviceError):
    """A rank did not answer in time, or MPI failed. Every later call of the context fails too."""


class InternalError(Error, RuntimeError):
    """A fault in wefft itself."""


class NoGpuWarning(UserWarning):
    """There is no GPU, so wefft runs on its slow CPU back end. It is given once."""
