"""One class, compiled for one set of attribute types."""

import dis
from collections.abc import Callable
from functools import cache, cached_property
from types import FunctionType
from typing import Any

from numba import types
from numba.experimental import structref

from arena.jit import copies
from arena.jit.faults import explained
from arena.jit.interfaces import HEADER, Interface
from arena.jit.kernels import Code, dispatcher_for, part, refresh, written
from arena.jit.machine import Glue
from arena.jit.memory import THREADS
from arena.jit.moulds import Mould
from arena.jit.reach import Reach, is_builtin, names
from arena.jit.restarts import Recipe, Restartable
from arena.jit.structs import LATE, OWNERS, Struct, filled, slot

Fields = tuple[tuple[str, Any], ...]


class Layout:
    """One class as it is now, compiled for one set of attribute types."""

    def __init__(self, cls: type, fields: Fields, twins: tuple[str, ...], threads: bool, key: str) -> None:
        self.twins = twins
        """The attributes that were twins already, because the plain methods hand them to kernels."""
        self.cls, self.fields, self.key, self.functions = cls, fields, key, _functions(cls)
        self.interface: Interface | None = getattr(cls, "_interface", None)
        self.virtual = self.interface.signatures if self.interface else {}
        self.all_fields = (*HEADER, *((slot(name), types.intp) for name in self.virtual), *fields)
        self.struct = Struct(f"{cls.__name__}_{key}", self.all_fields)
        self.public = self.interface.struct if self.interface else self.struct
        self.stateless = copies.is_constant(cls, fields)
        self.method, self.entry = cache(self._method), cache(self._entry)
        OWNERS[self.struct.name] = self
        self.addresses = dict.fromkeys((*LATE, *self.virtual), 0)
        """Zero until the method is compiled."""
        # A user's mistakes must show at once, and a thread could wait for ever for Python to compile.
        self.lazy = not threads and is_builtin(cls) and bool(self.interface and self.interface.stateless)
        if not self.lazy:
            self.complete()
        self.mould = Mould(self.struct)

    @property
    def portable(self) -> bool:
        return (now := _reach(self.cls, self.fields)).portable and now.key == self.key

    @cached_property
    def kept(self) -> frozenset[str]:
        """Empty if it is a user's, whose methods may hand `self` to any code, or if it may restart itself."""
        steps = [step for function in self.functions.values() for step in dis.get_instructions(function)]
        if not is_builtin(self.cls) or any(step.argval == "restart" for step in steps):
            return frozenset()
        return frozenset(dict(self.fields)) - {step.argval for step in steps if step.opname == "STORE_ATTR"}

    def complete(self) -> None:
        """Compile all the methods that the interface declares."""
        for name in self.virtual:
            self.address(name)

    def address(self, name: str) -> int:
        """Where one of the interface's methods starts."""
        self.addresses[name] = self.addresses[name] or self.code(name).address
        return self.addresses[name]

    def code(self, name: str) -> Code:
        assert self.interface
        signature = self.interface.method(name)
        # Unless a class has a `clone` of its own, one function serves the whole interface.
        struct = self.public if self.method(name) is copies.clone else self.struct
        returns = struct if signature.return_type == self.public and name in LATE else signature.return_type
        with explained(self.cls):
            return Code.of(self.entry(name), returns(struct, *signature.args))

    def first_state(self, recipe: Recipe) -> Any:
        from arena.jit.classes import first_twin

        if self not in recipe.twins:
            recipe.twins[self] = first_twin(recipe, self)
        return recipe.twins[self]

    @cached_property
    def state(self) -> Any:
        values = [f"[*self.{name}]" if copies.lists_structs(kind) else f"self.{name}" for name, kind in self.fields]
        state = written("state", ["self"], f"return ({''.join(f'{each}, ' for each in values)})")
        return dispatcher_for(state, Glue).compile((self.struct,))

    def _method(self, name: str) -> Any:
        function = self.functions.get(name)
        if function is None and name == "clone":
            return copies.clone
        if function is None:
            scope = {"struct": self.struct, "new": structref.new, "filled": filled, "copies": copies}
            if not (body := copies.body(name, self.all_fields, self.fields, scope)):
                return None
            function = written(name, ["self", "memo"] if name == "copy_with" else ["self"], *body, **scope)
        addressed = self.interface and ((name in self.virtual and not self.lazy) or name in LATE)
        return dispatcher_for(function, no_cpython_wrapper=True) if addressed else part(function)

    def _entry(self, name: str) -> Any:
        """A method with machine code. A lazy class's own calls do without it, as the address may never be wanted."""
        if self.lazy and name in self.virtual:
            return dispatcher_for(self.functions[name], no_cpython_wrapper=True)
        return self.method(name)


def _functions(cls: type) -> dict[str, FunctionType]:
    """The methods that compiled code can call: with an interface, those that its methods lead to."""
    bases = [base for base in reversed(cls.__mro__) if base not in (object, Restartable)]
    members = {name: member for base in bases for name, member in vars(base).items()}
    shared, found = members.get("_interface"), {}
    wanted = [*shared.methods, *LATE] if shared else [name for name in members if not name.endswith("__")]
    for name in wanted:
        if name not in found and isinstance(member := members.get(name), FunctionType):
            found[name] = member
            kernels = [] if is_builtin(member) else Reach(member).kernels  # they may be handed `self`
            wanted += [each for code in (member, *kernels) for each in names(code.__code__)]
    return found


def _reach(cls: type, fields: Fields) -> Reach:
    shared = getattr(cls, "_interface", None)
    return Reach(cls.__module__, cls.__qualname__, fields, shared and shared.struct, *_functions(cls).items())


_known_layout: Callable[..., Layout] = cache(Layout)


def _current_layout(cls: type, fields: Fields, twins: tuple[str, ...], threads: bool) -> Layout:
    refresh(reach := _reach(cls, fields))
    layout = _known_layout(cls, fields, twins, threads, reach.key)
    OWNERS[layout.struct.name] = layout  # another class of the same name and code may have changed since
    return layout


_builtin_layout = cache(_current_layout)  # the package does not change while it runs


def layout_for(cls: type, fields: Fields, twins: tuple[str, ...]) -> Layout:
    return (_builtin_layout if is_builtin(cls) else _current_layout)(cls, fields, twins, THREADS.is_set())
