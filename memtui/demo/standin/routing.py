"""What the stand-in's endpoints have in common."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from memtui.demo.standin.store import Json, Store, stamp

T = TypeVar("T")

_ERRORS = {
    400: ("ERR_INVALID_ARGS", "参数有误"),
    401: ("ERR_UNAUTHORIZED", "缺少令牌"),
    403: ("ERR_FORBIDDEN", "密钥无效"),
    404: ("ERR_NOT_FOUND", "未找到"),
    409: ("ERR_CONFLICT", "已被认领"),
    422: ("ERR_INVALID_ARGS", "参数有误"),
    429: ("ERR_RATE_LIMITED", "请求太多"),
    500: ("ERR_INTERNAL", "内部错误"),
    503: ("ERR_LLM_UNAVAILABLE", "模型不可用"),
}


class Failure(Exception):
    def __init__(
        self, status: int, details: Json | None = None, headers: dict[str, str] | None = None
    ) -> None:
        code, message = _ERRORS[status]
        error = {"code": code, "message": message} | ({"details": details} if details else {})
        self.status, self.body, self.headers = status, {"error": error}, headers or {}


def _invalid(name: str, message: str, kind: str) -> Failure:
    return Failure(422, {"errors": [{"loc": name, "msg": message, "type": kind}]})


class Call(NamedTuple):
    """`values` is the query of a GET or the body of a POST; `id` is the one in the path."""

    store: Store
    version: str
    later: bool
    values: Json
    id: str = ""

    def required(self, name: str) -> Any:
        if name not in self.values:
            raise _invalid(name, "Field required", "missing")
        return self.values[name]

    def limit(self, default: int, most: int) -> int:
        limit = int(self.values.get("limit", default))
        if limit > most:
            raise _invalid("limit", f"Input should be at most {most}", "less_than_equal")
        return limit

    def item(self, items: Mapping[str, T]) -> T:
        if self.id not in items:
            raise Failure(404)
        return items[self.id]

    def page(self, items: Sequence[Json]) -> Json:
        page, limit = int(self.values.get("page", 1)), int(self.values.get("limit", 50))
        if limit > 200:
            raise Failure(400)
        shown = items[(page - 1) * limit : page * limit]
        counts = {"count": len(shown), "total": len(items), "page": page, "limit": limit}
        return {"items": shown, **counts, "generated_at": stamp()}


class Route(NamedTuple):
    method: str
    path: str
    answer: Callable[[Call], Json]
    key: Literal["agent", "admin"] | None = "agent"
    later: bool = False


def pick(item: Json, names: str) -> Json:
    return {name: item[name] for name in names.split()}


def without(item: Json, names: str) -> Json:
    return {name: value for name, value in item.items() if name not in names.split()}
