"""A spending cap across processes, handed out as allowances so that a call needs no round trip."""

import msgspec

_SILENT_SECONDS = 20.0


class Account(msgspec.Struct):
    """One process's money, in dollars. It keeps `spent + reserved` within `allowance`."""

    spent: float = 0.0
    reserved: float = 0.0
    allowance: float = 0.0
    need: float = 0.0


class Budget:
    def __init__(self, cap: float) -> None:
        self._cap = cap
        self._accounts: dict[str, tuple[Account, float]] = {}

    def allow(self, holder: str, account: Account, now: float) -> tuple[float, bool]:
        """The holder's allowance, and whether its need can never be met.

        A dead holder's allowance is never handed out again, as it may have been spent.
        """
        others = [entry for name, entry in self._accounts.items() if name != holder]
        available = self._cap - sum(other.allowance for other, _ in others)
        committed = account.spent + account.reserved
        free = available - committed
        if account.need and account.need <= free:
            account.allowance = max(account.allowance, committed + max(account.need, free / 16))
        self._accounts[holder] = (account, now)
        may_come_back = account.reserved > 0 or any(
            other.allowance > other.spent and now - heard < _SILENT_SECONDS for other, heard in others
        )
        return account.allowance, account.need > max(free, 0) and not may_come_back
