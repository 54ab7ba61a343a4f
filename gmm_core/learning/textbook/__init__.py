"""EM for one variable as a student would write it, to be read and copied. The package itself never calls it."""

from importlib.resources import files

LANGUAGES = {"Python": "em.py", "MATLAB": "em.m"}


def textbook_code(language: str) -> str:
    return files(__name__).joinpath(LANGUAGES[language]).read_text("utf-8")
