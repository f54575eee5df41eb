"""The bound on a comparison's work. It counts steps, so a verdict never depends on the machine."""

MOST_STEPS = 500_000


class OutOfStepsError(Exception):
    pass


class Budget:
    def __init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        self.left = MOST_STEPS

    def cut_to(self, steps: int) -> None:
        self.left = min(self.left, steps)

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise OutOfStepsError
