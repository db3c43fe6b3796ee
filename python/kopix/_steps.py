"""Runs one of the tool's steps on an array."""

import inspect
import math
import numbers
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from kopix import _core
from kopix._call import Call, Output, checked_type, trailing
from kopix._core import StepDeclaration, StepOption, View
from kopix._libraries import NUMPY, Array, on_host

_USUAL_AXES = {1: "w", 2: "hw", 3: "nhw", 4: "nhwc"}


def _keyword(name: str) -> str:
    return name.replace("-", "_")


def _in_python(message: str) -> str:
    """The steps' texts name the tool's options."""
    return re.sub(r"--([a-z][a-z-]*)", lambda option: _keyword(option[1]), message)


def _places(letters: str) -> list[int]:
    return [letters.find(letter) for letter in "nhwc"]


def _text_of(option: StepOption, value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, slice):
        return ":".join(
            "" if end is None else _text_of(option, end) for end in (value.start, value.stop, value.step)
        ).removesuffix(":")
    if "f32" in option.value_name:
        return checked_type(value)
    values = on_host(value)
    if values.dtype.kind not in "iuf":
        raise TypeError(f"{_keyword(option.name)} cannot be {value!r}")
    return ("x" if "RxC" in option.value_name else ",").join(map(repr, values.ravel().tolist()))


def _image_axes(option: StepOption, rank: int, of_input: str) -> str:
    """An image has the input's axes, with or without the frames."""
    of_frame = of_input.replace("n", "")
    by_rank = {
        0: "",
        1: "w",
        2: "wh" if "h" in of_input.partition("w")[2] else "hw",
        len(of_frame): of_frame,
        len(of_frame) + 1: "n" + of_frame,
        len(of_input): of_input,
    }
    letters = "hwc" if option.name == "map" and rank == 3 else by_rank.get(rank)
    if letters is None:
        raise ValueError(
            f"{_keyword(option.name)} has {rank} axes, which do not fit an array with the axes {of_input}"
        )
    return letters


def _weights_view(value: object, name: str) -> View:
    weights = np.ascontiguousarray(on_host(value).astype("float64", casting="same_kind"))
    if weights.ndim > 3:
        raise ValueError(f"{name} has {weights.ndim} axes, but may have 3")
    return View(NUMPY.export(weights), trailing(weights.ndim), False)


def _checked_axes(axes: object, rank: int) -> str:
    letters = _USUAL_AXES.get(rank) if axes is None else axes
    if not isinstance(letters, str) or len(letters) != rank or len(set(letters) & set("nhwc")) != rank:
        raise ValueError(
            f"the array has {rank} axes, and axes is {axes!r}; "
            "each of 1 to 4 axes needs a letter of its own from nhwc"
        )
    return letters


def _result_axes(letters: str, shape: list[int], has_frames: bool, has_channels: bool) -> str:
    wanted = {
        "n": has_frames,
        "h": "h" in letters or shape[1] > 1,
        "w": "w" in letters or shape[2] > 1,
        "c": has_channels,
    }
    added = "".join(letter for letter in "nhw" if wanted[letter] and letter not in letters)
    return added + "".join(letter for letter in letters if wanted[letter])


def _as_dict(found: _core.Statistics) -> dict[str, float]:
    return {
        "count": found.count,
        "nan": found.nan_count,
        "min": found.min,
        "max": found.max,
        "sum": found.sum,
        "mean": found.mean,
        "std": math.sqrt(found.variance),
    }


class _Step:
    def __init__(self, declaration: StepDeclaration) -> None:
        self.name = declaration.name
        self.options = {_keyword(option.name): option for option in declaration.options}
        self.gives_pixels = declaration.result_type != "none"
        self.keeps_type = declaration.result_type == "unchanged"
        self.gives_shifts = declaration.name == "align"

    def signature(self) -> inspect.Signature:
        parameter = inspect.Parameter
        defaults = {
            keyword: parameter.empty if option.is_required else None if option.value_name else False
            for keyword, option in self.options.items()
        }
        defaults["axes"] = None
        if self.gives_pixels:
            defaults["out"] = None
        if self.gives_shifts:
            defaults["return_shifts"] = False
        keywords = [
            parameter(keyword, parameter.KEYWORD_ONLY, default=default)
            for keyword, default in defaults.items()
        ]
        return inspect.Signature([parameter("array", parameter.POSITIONAL_OR_KEYWORD), *keywords])

    def run(
        self, array: object, axes: object = None, out: Array = None, return_shifts: bool = False, **given: Any
    ) -> Any:
        call = Call(array)
        letters = _checked_axes(axes, call.first.ndim)
        source = call.view(call.first, _places(letters))
        texts, images, weights = self._sorted(call, letters, given)

        def planned() -> _core.StepCall:
            return _core.StepCall(
                call.queue, self.name, source, "n" in letters, "c" in letters, texts, images, weights
            )

        if not self.gives_pixels:
            found = call.queue.run_step(planned(), None).statistics
            assert found is not None
            return {"frames": [_as_dict(frame) for frame in found.frames], "total": _as_dict(found.total)}

        extents, result_type, has_frames, has_channels = planned().describe()
        result_letters = _result_axes(letters, extents, has_frames, has_channels)
        shape = tuple(extents["nhwc".index(letter)] for letter in result_letters)
        dtype = checked_type(call.first.dtype) if self.keeps_type else result_type.name
        if out is not None and (getattr(out, "shape", None) != shape or checked_type(out.dtype) != dtype):
            raise ValueError(f"out must be an array of {dtype} with the shape {shape}")
        output = Output(call, out, shape, dtype, _places(result_letters))
        if out is not None:
            source = call.copied(source) if source.may_overlap(output.view) else source
            images = {
                name: call.copied(image) if image.may_overlap(output.view) else image
                for name, image in images.items()
            }
        report = call.queue.run_step(planned(), output.view)
        result = output.finish()
        if report.frames < extents[0]:
            result = result[(slice(None),) * result_letters.index("n") + (slice(report.frames),)]
        return (result, np.array(report.matches)) if return_shifts else result

    def _sorted(
        self, call: Call, letters: str, given: dict[str, Any]
    ) -> tuple[dict[str, str], dict[str, View], dict[str, View]]:
        """The options that are texts, images on the device, and weights on the host."""
        texts, images, weights = {}, {}, {}
        for keyword, value in given.items():
            option = self.options[keyword]
            is_number = isinstance(value, numbers.Real) and "NUMBER" in option.value_name
            if value is None or (not option.value_name and not value):
                continue
            if not option.value_name:
                texts[option.name] = ""
            elif not option.takes_image or is_number:
                texts[option.name] = _text_of(option, value)
            elif not hasattr(value, "__dlpack__") and not isinstance(value, (list, tuple)):
                raise TypeError(f"{keyword} must be an array, not {type(value).__name__}")
            elif option.holds_weights:
                weights[option.name] = _weights_view(value, keyword)
            else:
                image = call.adopt(value, keyword)
                images[option.name] = call.view(image, _places(_image_axes(option, image.ndim, letters)))
        return texts, images, weights


def _documentation(declaration: StepDeclaration, step: _Step) -> str:
    lines = [declaration.summary + ".", ""]
    for keyword, option in step.options.items():
        form = option.value_name.replace("FILE", "ARRAY") or "True|False"
        lines.append(f"{keyword} : {form}\n    {_in_python(option.help)}")
    lines.append(
        'axes : such as "hwc"\n    n frames, h rows, w columns, c channels (default: w, hw, nhw or nhwc)'
    )
    if step.gives_shifts:
        lines.append(
            "return_shifts : True|False\n    Also give each frame's row and column shift, quality and angle"
        )
    if step.gives_pixels:
        lines.append(
            f"out : ARRAY\n    Gets the result, whose type is: {_in_python(declaration.result_type)}"
        )
    return "\n".join(lines)


def function_for(declaration: StepDeclaration) -> Callable[..., Any]:
    step = _Step(declaration)
    signature = step.signature()
    required = {keyword for keyword, option in step.options.items() if option.is_required}

    def function(array: object, **given: Any) -> Any:
        if not required <= given.keys() <= signature.parameters.keys():
            signature.bind(array, **given)
        try:
            return step.run(array, **given)
        except ValueError as error:
            raise ValueError(_in_python(str(error))) from None

    function.__name__ = function.__qualname__ = _keyword(declaration.name)
    function.__module__ = "kopix.steps"
    function.__doc__ = _documentation(declaration, step)
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function
