"""The ways a step can fail. Any other exception is a bug, and stops the run."""


class Failure(Exception):
    """It may work next time, so it is tried three times."""


class TryAgain(Failure):
    """The service wants us to wait, or the request has been put right."""


class GiveUp(Failure):
    """Asking for this again would not help, though other steps may work."""


class ShutOut(GiveUp):
    """Nothing more will work on this service: a wrong key, say, or no credit."""
