"""Who is talking."""

from typing import Literal

from pydantic import Field

from bindings.records import Value

Role = Literal["owner", "member", "viewer"]
_RANK: dict[Role, int] = {"viewer": 0, "member": 1, "owner": 2}


class Person(Value):
    name: str
    """For people to read and type. Someone else may bear it later."""
    role: Role
    id: str = Field(default_factory=lambda fields: fields["name"])
    """Theirs alone, for good. Store this."""

    def is_at_least(self, role: Role) -> bool:
        return _RANK[self.role] >= _RANK[role]

    @property
    def role_with_article(self) -> str:
        return "an owner" if self.role == "owner" else f"a {self.role}"
