"""--use since=day|week|month|year|YYYY-MM-DD searches only for pages that recent."""

from datetime import date

from ..support.run import Run

PERIODS = {"day": "qdr:d", "week": "qdr:w", "month": "qdr:m", "year": "qdr:y"}


def setup(run: Run, argument: str) -> None:
    run.search_options["tbs"] = PERIODS.get(argument) or date_range(argument)


def date_range(argument: str) -> str:
    try:
        start = date.fromisoformat(argument)
    except ValueError:
        raise ValueError("give day, week, month, year or YYYY-MM-DD") from None
    today = date.today()
    if start > today:
        raise ValueError(f"{start} is in the future")
    return f"cdr:1,cd_min:{american(start)},cd_max:{american(today)}"


def american(day: date) -> str:
    return f"{day.month}/{day.day}/{day.year}"
