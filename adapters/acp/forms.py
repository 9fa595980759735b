"""An agent's form, as questions, and people's answers, as that form filled in."""

from collections.abc import Sequence
from dataclasses import dataclass

from adapters.acp.rpc import Json, dig
from gateway.contracts.requests import Ask, Option, Question

_OTHER = "None of the above"


@dataclass
class _Field:
    key: str
    schema: Json
    own_words: str = ""
    """The key of the text field beside it, for an answer that is none of its options."""

    @property
    def options(self) -> list[Json]:
        if self.schema.get("type") == "boolean":
            return [{"const": True, "title": "Yes"}, {"const": False, "title": "No"}]
        choice = self.schema.get("items") or self.schema
        plain = [{"const": value} for value in choice.get("enum") or ()]
        return [{"title": each["const"]} | each for each in choice.get("oneOf") or choice.get("anyOf") or plain]

    @property
    def shown(self) -> list[Json]:
        """Every question here takes one's own words, and needs no option for that."""
        return [each for each in self.options if not (self.own_words and each["const"] == _OTHER)]

    def filled(self, answer: Sequence[str]) -> Json:
        """Raises ValueError if the answer does not fit."""
        values, kind = {str(each["title"]).lower(): each["const"] for each in self.options}, self.schema.get("type")
        if not values:
            text = ", ".join(answer)
            return {self.key: int(text) if kind == "integer" else _finite(text) if kind == "number" else text}
        chosen = [values[each.lower()] for each in answer if each.lower() in values]
        if (words := ", ".join(each for each in answer if each.lower() not in values)) and not self.own_words:
            raise ValueError(words)
        chosen = chosen or [value for value in values.values() if value == _OTHER]
        content: Json = {self.key: chosen if kind == "array" else chosen[0]} if chosen else {}
        return content | ({self.own_words: words} if words else {})


class Form:
    def __init__(self, params: Json) -> None:
        self._message = str(params["message"])
        self._fields: list[_Field] = []
        required = dig(params, "requestedSchema", "required") or ()
        for key, schema in (dig(params, "requestedSchema", "properties") or {}).items():
            field, last = _Field(key, schema), self._fields[-1] if self._fields else None
            is_optional_text = schema.get("type") == "string" and not field.options and key not in required
            if last and last.options and is_optional_text and key.startswith(f"{last.key}_"):
                last.own_words = key
            else:
                self._fields.append(field)

    def ask(self, id: str) -> Ask:
        if not self._fields:
            return Ask(id=id, kind="permission", title="go ahead with this", tool="form", targets=(self._message,))
        questions = (
            Question(
                text=self._wording(field),
                options=tuple(
                    Option(label=str(each["title"]), description=each.get("description") or "") for each in field.shown
                ),
                multiple=field.schema.get("type") == "array",
            )
            for field in self._fields
        )
        return Ask(id=id, kind="question", questions=tuple(questions))

    def filled(self, answers: Sequence[Sequence[str]]) -> Json:
        """Raises ValueError if an answer does not fit."""
        parts = (field.filled(answer) for field, answer in zip(self._fields, answers, strict=True))
        return {key: value for part in parts for key, value in part.items()}

    def _wording(self, field: _Field) -> str:
        """Agents put the question into any of three places, and a short heading into the others."""
        own = max((field.schema.get(key) or "" for key in ("title", "description")), key=len) or field.key
        if len(self._fields) == 1 and self._message.endswith("?"):
            return self._message
        return own if own.endswith("?") or field is not self._fields[0] else f"{self._message.rstrip('.:')}: {own}"


def _finite(text: str) -> float:
    if (number := float(text)) - number:
        raise ValueError(text)
    return number
