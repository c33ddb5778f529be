"""--use reflect[=ROUNDS] reviews the learnings before writing, and researches what they lack."""

from functools import partial

from ..model import ask
from ..report import evidence
from ..research import fresh, research
from ..run import Run
from ..shapes import Learning, Query, Reply, Step, Text


class Review(Reply):
    gaps: list[Text]
    queries: list[Query]


def setup(run: Run, argument: str) -> None:
    if argument not in ("", "1", "2", "3", "4", "5"):
        raise ValueError("the number of rounds is 1 to 5")
    rounds, explore = int(argument or 1), run.explore

    async def review(learnings: list[Learning], count: int) -> Step:
        shown = evidence(run, dict(enumerate(learnings, 1)))
        reply = await ask(run, "reflect", Review, count=count, **shown)
        for gap in reply.gaps:
            run.progress("gap", run.tidy(f"Open: {gap}"))
        return Step(queries=fresh(run, reply.queries)[:count])

    async def explore_and_reflect(breadth: int, depth: int, root: Step) -> list[Learning]:
        more = rounds * breadth * len(run.sources)
        run.progress("start", f"Reflection may add {more} more")
        learnings = await explore(breadth, depth, root)
        for n in range(1, rounds + 1 if learnings else 0):
            step = await run.step(f"reflect {n}", "model", partial(review, learnings, breadth))
            if not (step and step.queries):
                break
            gaps = Step(queries=step.queries, learnings=learnings[::-1])
            learnings = learnings + await research(run, breadth, 1, gaps)
        return learnings

    run.explore = explore_and_reflect
