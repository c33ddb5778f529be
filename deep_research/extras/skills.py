"""--use skills=PATH adds Markdown instructions to the prompts."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import frontmatter
from pydantic import BaseModel

from ..model import ask
from ..shapes import Branch, Learning
from ..support.run import Run
from ..support.schema import Reply, Text
from ..support.text import unique

PRESETS = {
    path.stem: path for path in Path(__file__).parents[1].glob("prompts/presets/*.md")
}
MOST = 3  # in a run
LONGEST = 8000  # characters, since every prompt pays for them


@dataclass
class Skill:
    name: str
    text: str
    description: str
    keywords: list[str]
    always: bool


class Choice(Reply):
    names: list[Text]


class Chosen(BaseModel):
    sections: list[str] = []  # the skills' names, as the journal has it


def setup(run: Run, argument: str) -> None:
    skills = [read(file) for file in find(argument)]
    explore = run.explore

    async def explore_with_skills(
        breadth: int, depth: int, root: Branch
    ) -> list[Learning]:
        room = MOST - run.prompts["system"].count("<skill>")  # skills= may be repeated
        question = f"{run.brief.question} {run.brief.details}"
        chosen = [it for it in skills if applies(it, question, len(skills) == 1)]
        offer = {it.name: it for it in skills if it not in chosen and not it.keywords}
        if offer and len(chosen) < room:
            # Journalled, so that a resumed run has the same ones.
            choosing = partial(choose, run, offer, room - len(chosen))
            step = await run.step(f"choose skills from {argument}", Chosen, choosing)
            names = step.sections if step else []
            chosen += [offer[name] for name in unique(names) if name in offer]
        for skill in chosen[:room]:
            text = skill.text.replace("$", "$$")
            run.prompts["system"] += f"\nFollow this too:\n<skill>\n{text}\n</skill>\n"
            run.tell("skill", f"Using the skill {skill.name}")
        for skill in chosen[room:]:
            run.tell("skipped", f"Leaving out the skill {skill.name}: {MOST} at most")
        return await explore(breadth, depth, root)

    run.explore = explore_with_skills


def applies(skill: Skill, question: str, is_alone: bool) -> bool:
    if skill.always:
        return True
    if not skill.keywords:
        # One that was named by itself, or does not say when it helps, needs no reason.
        return is_alone or not skill.description
    any_keyword = "|".join(re.escape(keyword) for keyword in skill.keywords)
    return bool(re.search(rf"(?i)(?<![a-z])(?:{any_keyword})(?![a-z])", question))


async def choose(run: Run, offer: dict[str, Skill], count: int) -> Chosen:
    listed = "\n".join(f"- {name}: {offer[name].description}" for name in offer)
    choice = await ask(run, "skills", Choice, skills=listed, count=count)
    return Chosen(sections=choice.names)


def find(argument: str) -> list[Path]:
    path = PRESETS.get(argument, Path(argument).expanduser())
    if path.is_file():
        return [path]
    files = sorted(path.rglob("SKILL.md")) if argument else []
    if not files:
        presets = ", ".join(sorted(PRESETS))
        raise ValueError(
            f"give a file, a folder of SKILL.md files, or one of {presets}"
        )
    return files


def read(path: Path) -> Skill:
    try:
        about, text = frontmatter.parse(path.read_text("utf-8-sig"))
    except Exception as error:  # not UTF-8, or not YAML
        raise ValueError(f"cannot read {path}: {error}") from error
    if len(text) > LONGEST:
        raise ValueError(f"{path} is longer than {LONGEST} characters")
    keywords = about.get("keywords") or []
    if not isinstance(keywords, list):
        keywords = str(keywords).split(",")
    usual_name = path.parent.name if path.stem == "SKILL" else path.stem
    return Skill(
        name=str(about.get("name", usual_name)),
        text=text,
        description=str(about.get("description") or ""),
        keywords=[str(word).strip() for word in keywords if str(word).strip()],
        always=bool(about.get("always")),
    )
