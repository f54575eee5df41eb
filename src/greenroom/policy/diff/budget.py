"""The bound on a comparison's work. It counts steps, so a verdict never depends on the machine."""

MOST_STEPS = 1_000_000


class OutOfStepsError(Exception):
    pass


class Budget:
    def __init__(self) -> None:
        self.left = MOST_STEPS

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise OutOfStepsError
