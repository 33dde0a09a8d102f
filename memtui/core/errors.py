"""The one family of errors that reaches a user. Each names its cause and its fix."""

import errno


class MemtuiError(Exception):
    """Something was refused or failed. Both parts are clauses with no final full stop."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.cause, self.fix = cause, fix

    def __str__(self) -> str:
        return f"{self.cause}. {self.fix}." if self.fix else f"{self.cause}."


class NotSetUp(MemtuiError):
    """The system is off, which is no fault."""


class Declined(MemtuiError):
    """The user said no to a preview."""

    def __init__(self) -> None:
        super().__init__("Cancelled; nothing was changed")


class Changed(MemtuiError):
    """A file changed between reading it and saving over it."""


def changed_meanwhile(what: str) -> Changed:
    return Changed(
        f"{what} changed in the meantime, so it was left as it is",
        "Look at it again and repeat the command",
    )


_FIXES = {
    errno.ENOSPC: "Free some space on that disk",
    errno.EDQUOT: "Free some space within your quota",
    errno.EROFS: "Mount that disk for writing",
    errno.EACCES: "Check its owner and permissions",
    errno.EPERM: "Check its owner and permissions",
    errno.ENAMETOOLONG: "Use a shorter name",
    errno.EMFILE: "Raise `ulimit -n`",
}


def from_os_error(error: OSError | MemtuiError, path: object = None) -> MemtuiError:
    """The error with its cause and fix. One that has them already is given back."""
    if isinstance(error, MemtuiError):
        return error
    where = path or error.filename
    reason = error.strerror or str(error)
    fix = _FIXES.get(error.errno or 0, "Check the path and its disk")
    return MemtuiError(f"{where}: {reason}" if where else reason, fix)
