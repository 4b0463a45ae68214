"""The ways in which a campaign or a shard ends badly."""

# The program's exit statuses.
NOTHING_FOUND = 0
FINDINGS = 1
BAD_INPUT = 2
NO_VERDICT = 3


class CampaignError(Exception):
    """No retry can help."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message


class ShardStopped(Exception):
    """Its card failed or its program was killed, so another try may finish it."""
