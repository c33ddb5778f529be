"""--use skills=PATH adds Markdown instructions to the prompts: a preset, a file or a folder."""

import re
from pathlib import Path
from typing import Any

import frontmatter

from ..model import ask
from ..run import Run
from ..shapes import Learning, Reply, Step, Text

PRESETS = {path.stem: path for path in Path(__file__).parents[1].glob("prompts/presets/*.md")}
MOST, LONGEST = 3, 8000  # skills in a run; characters in a skill, as every prompt pays for them


class Choice(Reply):
    names: list[Text]


def setup(run: Run, argument: str) -> None:
    path = PRESETS.get(argument, Path(argument).expanduser())
    files = [path] if path.is_file() else sorted(path.rglob("SKILL.md")) if argument else []
    if not files:
        raise ValueError(f"give a file, a folder of SKILL.md files, or one of {sorted(PRESETS)}")
    skills = {str(skill["name"]): skill for skill in map(read, files)}
    explore = run.explore

    def applies(skill: Any) -> bool:
        if skill.get("always"):
            return True
        if not (keywords := skill.get("keywords")):
            # One that was named by itself, or that does not say when it helps, needs no reason.
            return len(files) == 1 or not skill.get("description")
        words = keywords.split(",") if isinstance(keywords, str) else map(str, keywords)
        pattern = "|".join(re.escape(word.strip()) for word in words if word.strip())
        question = f"{run.brief.question} {run.brief.details}"
        return bool(re.search(rf"(?i)(?<![a-z])(?:{pattern})(?![a-z])", question))

    async def explore_with_skills(breadth: int, depth: int, root: Step) -> list[Learning]:
        room = MOST - run.prompts["system"].count("<skill>")  # skills= may be given more than once
        chosen = [name for name, skill in skills.items() if applies(skill)]
        offer = [name for name in skills if name not in chosen and not skills[name].get("keywords")]

        async def choose() -> Step:
            listed = "\n".join(f"- {name}: {skills[name]['description']}" for name in offer)
            choice = await ask(run, "skills", Choice, skills=listed, count=room - len(chosen))
            return Step(sections=choice.names)  # journalled, so that a resumed run has the same

        if offer and len(chosen) < room:
            step = await run.step(run.mask(f"choose skills from {argument}"), "model", choose)
            chosen += [
                name for name in dict.fromkeys(step.sections if step else []) if name in offer
            ]
        for name in chosen[:room]:
            text = skills[name].content.replace("$", "$$")
            run.prompts["system"] += f"\nFollow this as well:\n<skill>\n{text}\n</skill>\n"
            run.progress("skill", run.tidy(f"Using the skill {name}"))
        for name in chosen[room:]:
            run.progress("skipped", run.tidy(f"Leaving out the skill {name}: {MOST} at most"))
        return await explore(breadth, depth, root)

    run.explore = explore_with_skills


def read(path: Path) -> Any:
    try:
        skill = frontmatter.loads(path.read_text("utf-8-sig"))
    except Exception as error:  # not UTF-8, or not YAML
        raise ValueError(f"cannot read {path}: {error}") from error
    if len(skill.content) > LONGEST:
        raise ValueError(f"{path} is longer than {LONGEST} characters")
    skill.metadata.setdefault("name", path.parent.name if path.stem == "SKILL" else path.stem)
    return skill
