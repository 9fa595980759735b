"""The seven skills and the rules file that `!oz init` writes."""

RULES_FILE = ".warp/rules/PROJECT.md"
_RULES = """\
# Project rules

Edit this file to suit the project. Every skill in `.agents/skills/` reads it first.

- Read the README and the code near a change before you make it, and follow the conventions that you find.
- Change only what the task needs. Mention other problems instead of mending them on the way.
- Run the project's tests and linter before you finish. Never weaken a test to make it pass.
- Keep secrets out of code, commits, logs and answers.
- Do not push to the main branch, publish, deploy or delete data unless the prompt says so.
- Your answer is read in chat, often on a phone. Lead with the result, then say what you ran and what is left.
"""
_STAGES = {
    "spec": (
        "Turn a request into requirements that can be tested. Use when it is not yet clear what to build.",
        "Find out what the project does today, from its docs and its code.",
        "Say who has the problem, and what they can do once it is solved.",
        "Number the requirements, and give each a check that would show it is met.",
        "List what is out of scope, and the questions that only a person can answer.",
        "Write this to `docs/specs/`. Change no code.",
    ),
    "design": (
        "Plan how to build an agreed spec. Use when a change spans modules, or alters an interface or stored data.",
        "Read the spec, and the modules that the change would touch.",
        "Weigh at least two approaches, and choose the simplest that meets every requirement.",
        "Set out the interfaces, the data, what happens on failure, and any migration.",
        "Split the work into steps that each leave the project working.",
        "Write this to `docs/designs/`. Change no code.",
    ),
    "implement": (
        "Build a planned change, with its tests. Use when the design is settled or the change is small.",
        "Read the design if there is one, and run the tests to learn what fails already.",
        "Work in small steps, and reuse what the project has.",
        "Test each new behaviour, bad input included.",
        "Bring the docs up to date.",
        "Report what changed, and where you left the design and why.",
    ),
    "review": (
        "Find the faults in a change. Use when work is about to be merged.",
        "Read the whole diff, and the code that calls what it touches.",
        "Hold it against the spec and the design.",
        "Look for wrong results, lost data, security holes and missing tests before you look at style.",
        "Give each finding its file, its line and a case that shows it, the gravest first.",
        "Say whether it is ready to merge. Change no code.",
    ),
    "test": (
        "Add the tests that a change lacks. Use when behaviour is unproven, or a bug needs pinning down.",
        "Match each requirement to a test, and note those that have none.",
        "Cover the usual case, the limits and the failures, through public interfaces.",
        "See each new test fail when the behaviour is broken.",
        "Depend on no timing, order or outside service.",
        "Report the commands that you ran, their results and any bugs that you found.",
    ),
    "deploy": (
        "Get a release ready. Use when reviewed and tested work is to be shipped.",
        "Follow the project's own release steps, from a clean checkout.",
        "Build it, and check that what you built installs and starts.",
        "Update the version and the release notes, and point out anything that breaks.",
        "Write down how to roll back.",
        "Publish only if the prompt says so. Otherwise give the exact command.",
    ),
    "maintenance": (
        "Keep a released project healthy. Use when a bug is reported, or dependencies have aged.",
        "Reproduce a bug in a test before you mend its cause.",
        "Update one dependency at a time, security fixes first, and read its release notes.",
        "Remove code only once you have shown that nothing uses it.",
        "Keep public behaviour as it is.",
        "Report what you mended, and what should come next.",
    ),
}
SKILLS = {stage: f"{number}-{stage}-agent" for number, stage in enumerate(_STAGES, 1)}
"""Each short name, and the skill that it stands for."""


def starter_files() -> dict[str, str]:
    files = {}
    for stage, (description, *steps) in _STAGES.items():
        numbered = "".join(f"{number}. {step}\n" for number, step in enumerate(steps, 1))
        files[_file_of(SKILLS[stage])] = (
            f"---\nname: {SKILLS[stage]}\ndescription: {description}\n---\n\n# {stage.capitalize()}\n\n"
            f"Read `{RULES_FILE}` first, and keep to it.\n\n{numbered}"
        )
    return files | {RULES_FILE: _RULES}


def with_path(skill: str) -> str:
    """A schedule names a skill by its file, as `owner/repo:PATH`. We know only where our own are."""
    repository, _, name = skill.rpartition(":")
    return f"{repository}:{_file_of(name)}" if name in SKILLS.values() else skill


def _file_of(name: str) -> str:
    return f".agents/skills/{name}/SKILL.md"
