"""A cell is a set of workers with their own credentials and their own queue."""

from enum import StrEnum

from sreagent.contracts.session import Environment


class Cell(StrEnum):
    PRODUCTION = "production"
    NON_PRODUCTION = "non-production"
    PATROL = "patrol"

    @classmethod
    def of(cls, environment: Environment) -> "Cell":
        return cls.PRODUCTION if environment is Environment.PROD else cls.NON_PRODUCTION
