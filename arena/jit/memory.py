"""Reference counts and small arrays, without numba's locks.

numba counts references with an atomic instruction behind a function call, and takes each array from `malloc` with
another. Together they would take half of a round's time. Under the GIL a plain, inlined count is as safe, and so is a
list of the released arrays of each size. Once a process meets code that leaves the GIL, it compiles everything anew
with numba's own: to test for threads at each count would slow every round by a fifth.

A listed array is still one of numba's, so any other code may release it in the usual way.
"""

import ctypes
from threading import Event

import llvmlite.binding as llvm

THREADS = Event()
"""Set when the process has met a `parallel` or `nogil` function."""

_LARGEST = 2048
"""In bytes. The arithmetic on a longer array hides its allocation."""
_SPARES = (ctypes.c_void_p * (_LARGEST // 8 + 1))()
llvm.add_symbol("arena.spares", ctypes.addressof(_SPARES))
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_SPARES))  # a twin may outlive this module, as Python exits

# A MemInfo begins with its count, its destructor and the destructor's argument. An array has no destructor, so the
# argument is free to name its list. While it is listed, its count points to the next.
RUNTIME = f"""
@arena.spares = external global [{len(_SPARES)} x ptr]
declare void @NRT_MemInfo_call_dtor(ptr) cold nounwind
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32) cold nounwind

define void @NRT_incref(ptr %owner) alwaysinline {{
  %none = icmp eq ptr %owner, null
  br i1 %none, label %done, label %count
count:
  %old = load i64, ptr %owner
  %new = add i64 %old, 1
  store i64 %new, ptr %owner
  br label %done
done:
  ret void
}}

define void @NRT_decref(ptr %owner) alwaysinline {{
  %none = icmp eq ptr %owner, null
  br i1 %none, label %done, label %count
count:
  %old = load i64, ptr %owner
  %new = sub i64 %old, 1
  store i64 %new, ptr %owner
  %last = icmp eq i64 %new, 0
  br i1 %last, label %release, label %done
release:
  call preserve_mostcc void @arena.release(ptr %owner)
  br label %done
done:
  ret void
}}

define internal preserve_mostcc void @arena.release(ptr %owner) noinline {{
  %tag = getelementptr ptr, ptr %owner, i64 2
  %list = load ptr, ptr %tag
  %at = ptrtoint ptr %list to i64
  %offset = sub i64 %at, ptrtoint (ptr @arena.spares to i64)
  %ours = icmp ule i64 %offset, {_LARGEST}
  br i1 %ours, label %keep, label %free
keep:
  %next = load ptr, ptr %list
  store ptr %next, ptr %owner
  store ptr %owner, ptr %list
  ret void
free:
  call preserve_mostcc void @arena.free(ptr %owner)
  ret void
}}

; Apart, so that only this rare path saves the registers.
define internal preserve_mostcc void @arena.free(ptr %owner) noinline {{
  call void @NRT_MemInfo_call_dtor(ptr %owner)
  ret void
}}

define noalias ptr @arena.allocate(i64 %size, i32 %alignment) {{
  %odd = and i64 %size, 7
  %whole = icmp eq i64 %odd, 0
  %short = icmp ule i64 %size, {_LARGEST}
  %usual = icmp eq i32 %alignment, 32
  %sized = and i1 %whole, %short
  %listed = and i1 %sized, %usual
  %list = getelementptr i8, ptr @arena.spares, i64 %size
  br i1 %listed, label %look, label %fresh
look:
  %spare = load ptr, ptr %list
  %empty = icmp eq ptr %spare, null
  br i1 %empty, label %fresh, label %reuse
reuse:
  %next = load ptr, ptr %spare
  store ptr %next, ptr %list
  store i64 1, ptr %spare
  ret ptr %spare
fresh:
  %owner = call ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 %alignment)
  %made = icmp ne ptr %owner, null
  %marked = and i1 %made, %listed
  br i1 %marked, label %mark, label %done
mark:
  %tag = getelementptr ptr, ptr %owner, i64 2
  store ptr %list, ptr %tag
  br label %done
done:
  ret ptr %owner
}}
"""


def install(module: llvm.ModuleRef) -> None:
    """Have a module count and allocate in this way."""
    for function in module.functions:
        if function.name == "NRT_MemInfo_alloc_aligned":
            function.name = "arena.allocate"
    runtime = llvm.parse_assembly(RUNTIME)
    runtime.triple, runtime.data_layout = module.triple, module.data_layout
    module.link_in(runtime)
    for name in ("NRT_incref", "NRT_decref", "arena.allocate"):
        module.get_function(name).linkage = "internal"  # exported, they would replace numba's for everyone
