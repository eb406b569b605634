"""The classes that the fast path decodes into.

Each is a subclass of one of the model's, with the same slots. It uses the file's names, keeps
nulls when it is encoded, and limits the depth of free-form values. Once an object has been checked,
its `__class__` is set to the model's, which is much quicker than making a new object.
"""

from functools import cache, lru_cache
from operator import attrgetter
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import msgspec

from goldenspec.core.columns import Column
from goldenspec.core.shapes import AnyValue, Chunk, Field, ListOf, MapOf, Object, OneOrMany, Shape
from goldenspec.core.text_lists import has_marker_key, read_marker
from goldenspec.model import Model

_FREE_DEPTH = 4  # deeper free-form values go to the slow path, which checks the real limit
# msgspec would round a larger integer, in a subclass's field of floats.
_EXACT_FLOAT = Annotated[float, msgspec.Meta(gt=-(2**53), lt=2**53)]
_NONE: frozenset[str] = frozenset()


class Keys(NamedTuple):
    """How the objects at one place in a file differ from canonical ones."""

    names: frozenset[tuple[str, str]] = frozenset()  # fields, each with its other name
    unknown: frozenset[str] = _NONE
    absent: frozenset[str] = _NONE  # the fields that no object may have
    always: frozenset[str] = _NONE  # the keys that every object must have, if only as null
    sometimes: frozenset[str] = _NONE  # the keys that one may lack where another has null
    joined: frozenset[str] = _NONE  # the list fields that may be text
    inside: frozenset[tuple[str, "Keys"]] = frozenset()


CANONICAL = Keys()


class Unsuited(Exception):
    """The fast path cannot read such objects."""


class TypedClass:
    """`cls` decodes objects that have these keys. Raises Unsuited if no class can."""

    def __init__(self, shape: Object, keys: Keys, skips_unknown: bool = False) -> None:
        self._keys, self._model = keys, shape.model
        self._after = getattr(shape.model, "__post_init__", None)
        inside = dict(keys.inside)
        # The fields that hold objects, and the types of their items. Chunks need no TypedClass.
        self._nested: dict[str, TypedClass | None] = {}
        self._item_types: dict[str, Any] = {}
        for name, item in containers_of(shape):
            if name in keys.absent:
                continue
            if isinstance(item, Object):
                self._nested[name] = inner = typed_class(item, inside.get(name, CANONICAL))
                self._item_types[name] = inner.cls
            elif isinstance(item, Chunk):
                self._nested[name], self._item_types[name] = None, item.annotation
        # These let `finish` see with one comparison that an object has no nested values. `extra`,
        # still empty at that point, is included because attrgetter needs at least one name.
        self._nested_values = attrgetter(*self._nested, "extra")
        self._no_nested_values: Any = (*[None] * len(self._nested), {}) if self._nested else {}
        self._defaults: list[tuple[str, Any]] = []  # for the fields that are decoded as UNSET
        if shape.has_hook or not _is_ordinary(shape.model):
            raise Unsuited
        names = dict(keys.names)
        try:
            self.cls: Any = msgspec.defstruct(
                shape.model.__name__,
                [self._declare(f, names.get(name, name)) for name, f in shape.fields.items()],
                bases=(shape.model,),
                # The model's __post_init__ fills in fields, which would upset the check for lost
                # keys. `finish` calls it later.
                namespace={"__post_init__": lambda _: None} if self._after else None,
                kw_only=True,
                omit_defaults=True,
                forbid_unknown_fields=not skips_unknown,
                rename=names,
            )
            msgspec.json.Decoder(self.cls)
        except (TypeError, ValueError):  # msgspec does not take every name, or every union
            raise Unsuited from None

    def finish(self, objects: Column) -> bool:
        """Give the objects the model's class, and read their markers. False if one needs repair."""
        model, after = self._model, self._after
        for name, default in self._defaults:
            for each in objects:
                if getattr(each, name) is msgspec.UNSET:
                    setattr(each, name, default)
        nested_values, no_nested_values = self._nested_values, self._no_nested_values
        for each in objects:
            each.__class__ = model
            if nested_values(each) != no_nested_values and not self._finish_nested(each):
                return False
            if after:
                try:
                    after(each)
                except ValueError:
                    return False
        return True

    def _finish_nested(self, owner: Any) -> bool:
        for name, inner in self._nested.items():
            if (value := getattr(owner, name)) and type(value) is not str:
                items = value if type(value) is list else [value]
                if not (inner.finish(items) if inner else _read_chunks(items)):
                    return False
        return True

    def _declare(self, field: Field, key: str) -> Any:
        """A field's name, type and default, for `defstruct`.

        Null means absent, so a field whose default is not None refuses null and leaves it to
        repair.
        """
        name, is_optional = field.name, field.default is None
        if name in self._keys.absent and is_optional:
            return name, None, None
        annotation = _annotation(field.shape, self._item_types.get(name))
        annotation = annotation | str if name in self._keys.joined else annotation
        annotation = annotation | None if is_optional else annotation
        if field.required or key in self._keys.always:
            return name, annotation
        if field.default is msgspec.NODEFAULT:  # a factory makes it
            raise Unsuited
        if key in self._keys.sometimes:
            self._defaults.append((name, field.default))
            return name, annotation, msgspec.UNSET
        return name, annotation, field.default


typed_class = lru_cache(maxsize=256)(TypedClass)


def _is_ordinary(model: type[Model]) -> bool:
    """Whether the class is safe to subclass. A user's class may have hooks or other settings."""
    config, hooks = model.__struct_config__, {"__init_subclass__", "__setattr__"}
    own = (base for base in model.__mro__ if base not in Model.__mro__)
    is_plain = type(model) is type(Model) and all(hooks.isdisjoint(vars(base)) for base in own)
    return is_plain and not (config.frozen or config.array_like or config.tag is not None)


@cache
def containers_of(shape: Object) -> list[tuple[str, Shape]]:
    """The fields that hold a list or an object, each with the shape of that object or the items."""
    shapes = ((name, field.shape) for name, field in shape.fields.items())
    return [
        (n, s.item if isinstance(s, ListOf) else s)
        for n, s in shapes
        if isinstance(s, ListOf | Object)
    ]


def _annotation(shape: Shape, inner: Any = None) -> Any:
    """The type to decode a field as. `inner` is its objects' type, if `finish` visits them."""
    match shape:
        case AnyValue():
            return free_form()
        case Object() | Chunk():
            if inner is None:
                raise Unsuited
            return inner
        case OneOrMany(one=one, many=many):
            return _annotation(one) | _annotation(many)
        case ListOf(item=item):
            bare: Any = list[_annotation(item, inner)]  # type: ignore[misc]
        case MapOf(value=value):
            bare = dict[str, _annotation(value)]  # type: ignore[misc]
        case _:
            return _EXACT_FLOAT if shape.annotation is float else shape.annotation
    has_bounds = get_origin(shape.annotation) is Annotated
    return Annotated[bare, get_args(shape.annotation)[1]] if has_bounds else bare


@cache
def free_form(depth: int = _FREE_DEPTH) -> Any:
    scalar = str | int | float | bool | None
    inner = depth and free_form(depth - 1)
    return scalar | list[inner] | dict[str, inner] if depth else scalar  # type: ignore[valid-type]


def _read_chunks(chunks: Column) -> bool:
    """Read the markers, in place. False for a broken one, or for an object with no source."""
    for index, chunk in enumerate(chunks):
        if type(chunk) is not str:
            if chunk.source is None:
                return False
        elif "=" in chunk and has_marker_key(chunk):
            chunks[index] = read_marker(chunk)
            if chunks[index] is chunk:
                return False
    return True
