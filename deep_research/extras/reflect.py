"""--use reflect[=ROUNDS] reviews the learnings, and researches what they lack."""

from functools import partial

from ..model import ask
from ..research import background, research
from ..shapes import Branch, Learning, Plan, Query
from ..support.run import Run
from ..support.schema import Reply, Text
from ..writer import give_labels, listing


class Review(Reply):
    gaps: list[Text] = []
    queries: list[Query] = []


def setup(run: Run, argument: str) -> None:
    if argument not in ("", "1", "2", "3", "4", "5"):
        raise ValueError("the number of rounds is 1 to 5")
    rounds = int(argument or 1)
    explore = run.explore

    async def explore_and_reflect(
        breadth: int, depth: int, root: Branch
    ) -> list[Learning]:
        more = rounds * breadth * len(run.sources)
        run.tell("start", f"Reflection may add {more} more")
        learnings = await explore(breadth, depth, root)
        for number in range(1, rounds + 1):
            known = learnings + root.learnings
            if not known:
                break
            reviewing = partial(review, run, known, breadth)
            plan = await run.step(f"reflect {number}", Plan, reviewing)
            if not (plan and plan.queries):
                break
            gaps = Branch(follow_ups=plan.queries)
            learnings = learnings + await research(run, breadth, 1, gaps)
        return learnings

    run.explore = explore_and_reflect


async def review(run: Run, learnings: list[Learning], count: int) -> Plan:
    fields = background(run, Branch(), budget=run.room() / 10)
    fields["learnings"] = listing(give_labels(run, learnings))
    reply = await ask(run, "reflect", Review, count=count, **fields)
    for gap in reply.gaps:
        run.tell("gap", f"Open: {gap}")
    return Plan(queries=run.journal.without_tried(reply.queries)[:count])
