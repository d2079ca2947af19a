"""A `list` or `aggregate` question, and the table that answers it."""

from __future__ import annotations

from collections.abc import Sequence

from project_memory.model.errors import Invalid
from project_memory.query.syntax import Parser
from project_memory.query.tree import Condition

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import Json, JsonObject

DEFAULT_LIMIT = 50
_MOST_DIGITS = 15  # In the number given to --limit or --offset.
_NO_LIMIT = -1  # To SQLite, LIMIT -1 means all rows.


class Question:
    """The flags of one `list` or `aggregate`, still as text.

    `fields` holds them by name, which is also how a recipe stores them. `parameters` are the values for a recipe's
    `{name}` placeholders.
    """

    def __init__(self, fields: JsonObject, parameters: dict[str, str] | None = None) -> None:
        self.verb: str = fields.get("verb", "list")
        self.type: str = fields.get("type", "")
        self.where: Sequence[str] = fields.get("where", ())
        self.columns: Sequence[str] = fields.get("columns", ())
        self.groups: Sequence[str] = fields.get("groups", ())
        self.measures: Sequence[Sequence[str]] = fields.get("measures", ())  # Pairs of a function and a path.
        self.having: Sequence[str] = fields.get("having", ())
        self.sort: Sequence[str] = fields.get("sort", ())
        self.each: str | None = fields.get("each")  # A link's name. The table gets a row for each such link.
        self.since: str | None = fields.get("since")
        self.until: str | None = fields.get("until")
        self.limit: str | None = fields.get("limit")
        self.offset: str | None = fields.get("offset")
        self.parameters = parameters or {}

    def parser(self, text: str) -> Parser:
        return Parser(text, self.parameters)

    def conditions(self, texts: Sequence[str]) -> list[Condition]:
        """Parse the texts of `--where` or `--having` flags, each of which may hold several conditions."""
        conditions = []
        for text in texts:
            conditions += self.parser(text).conditions()
        return conditions

    def substituted(self, text: str) -> str:
        """Return the parameter's value if the whole text is a `{parameter}`, and otherwise the text."""
        if text.startswith("{") and text.endswith("}"):
            return self.parameters.get(text[1:-1], text)
        return text

    def page(self) -> Page:
        limit = self._whole_number(self.limit or str(DEFAULT_LIMIT))
        offset = self._whole_number(self.offset or "0")
        return Page(limit, offset)

    def _whole_number(self, text: str) -> int:
        digits = self.substituted(text)
        if not (digits.isascii() and digits.isdigit() and len(digits) <= _MOST_DIGITS):
            raise Invalid("--limit and --offset take a whole number", "--limit 0 gives all rows")
        return int(digits)


class Page:
    """Which of the rows to return. A limit of 0 means all of them."""

    def __init__(self, limit: int, offset: int) -> None:
        self.limit = limit
        self.offset = offset
        self.sql = f"LIMIT {limit or _NO_LIMIT} OFFSET {offset}"


class Table:
    """The answer to a question. `rows` is one page, and `total` the number of rows on all pages."""

    def __init__(self, columns: list[str], rows: list[list[Json]], total: int) -> None:
        self.columns = columns
        self.rows = rows
        self.total = total
        self.offset = 0
        self.kinds: list[int] = []  # The kind of each column's values, such as `values.NUMBER`.
        self.group_column_count = 0  # How many of the columns, from the left, come from `--group-by`.
        self.missing_counts: dict[str, int] = {}  # For each measure, how many rows lack it.
        self.notes: list[str] = []  # Remarks to print with the table.

    @property
    def truncated(self) -> bool:
        return self.offset + len(self.rows) < self.total
