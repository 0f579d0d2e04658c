"""`init`'s questions: asked in a terminal, and elsewhere listed with the flags that answer them."""

import math
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, NoReturn

import typer

from fairpromote.cli.output import emit
from fairpromote.errors import InputError, printable
from fairpromote.starting.hints import Question, arguments


def in_a_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout))


def refuse_to_guess(command: list[str], questions: Sequence[Question]) -> NoReturn:
    lines = ["Nothing was written, since a wrong guess could end in a false pass. Answer with flags:"]
    for number, question in enumerate(questions, start=1):
        width = min(max(len(str(answer)) for answer in question.answers), 40)
        lines.append(f"{number}. {question.text}")
        lines += (f"     {answer!s:<{width}}  {answer.meaning}" for answer in question.answers)
    guesses = [word for question in questions for word in arguments(question.answers[0].flags)]
    lines += ["If the first answer to each is right, run:", f"  {shlex.join([*command, *guesses])}"]
    raise InputError("\n".join(map(printable, lines)))


def ask_the_first(questions: Sequence[Question]) -> Mapping[str, Any]:
    """Only the first, since its answer may change the others."""
    text, answers = questions[0].text, questions[0].answers
    listed = (f"  {number}. {answer.meaning}" for number, answer in enumerate(answers, start=1))
    emit("".join(f"{printable(line)}\n" for line in ("", text, *listed)))

    def chosen(typed: str) -> int:
        if not typed.isdecimal() or not 1 <= int(typed) <= len(answers):
            raise ValueError(f"Type a number from 1 to {len(answers)}.")
        return int(typed)

    answer = answers[_prompt("Your answer", chosen, "1") - 1]
    if not answer.typed:
        return answer.flags
    hint = answer.typed[0]
    prompt, read = _TYPED.get(hint, ("The column's header", str))
    return {**answer.flags, hint: _prompt(prompt, read)}


def _prompt(text: str, read: Callable[[str], Any], default: str | None = None) -> Any:
    while True:
        try:
            return read(typer.prompt(text, default=default).strip())
        except ValueError as error:
            emit(f"{printable(error)}\n")
        except typer.Abort:
            raise InputError("No answer was given, and nothing was written.") from None


def _within(low: float, high: float, read: Callable[[str], float]) -> Callable[[str], float]:
    def checked(typed: str) -> float:
        if not low < (number := read(typed)) <= high or not math.isfinite(number):
            raise ValueError(f"Type a number above {low:g}, up to {high:g}.")
        return number

    return checked


_TYPED: dict[str, tuple[str, Callable[[str], Any]]] = {
    "cutoff": ("The cutoff", _within(-math.inf, math.inf, float)),
    "share": ("The share, such as 0.25", _within(0, 1, float)),
    "seats": ("How many", _within(0, math.inf, int)),
    "as_of": ("The day, as YYYY-MM-DD", date.fromisoformat),
    "order": (
        "The ranks from the lowest up, with ; between them",
        lambda typed: [*map(str.strip, typed.split(";"))],
    ),
    "protected": ("The column's header", lambda typed: [typed]),
}
