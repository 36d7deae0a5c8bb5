class ClientError(Exception):
    """The work could not be done. The message says why, for the person at the terminal."""
