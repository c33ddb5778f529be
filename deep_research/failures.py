"""The ways a step can fail. Any other exception is a bug, and stops the run."""


class Failure(Exception):
    """It may work next time, so it is tried three times."""


class TryAgain(Failure):
    """The service is busy or rate-limited, so it is given more tries."""


class GiveUp(Failure):
    """Asking for this again would not help, though other steps may work."""


class ShutOut(GiveUp):
    """Nothing more will work on this service: a wrong key, say, or no credit."""
