"""Gives gsplat the scene that measure wrote, times it, and compares its results with ours."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gsplat
import numpy
import torch

SHAPES = {"means": (-1, 3), "quats": (-1, 4), "scales": (-1, 3), "opacities": (-1,), "colors": (-1, 3)}


def median_time(work: Callable[[], object], repeats: int) -> float:
    """Times work as measure does: by the host's clock, until the GPU is done, after as many calls to warm up."""
    times = []
    for _ in range(2 * repeats):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[repeats:])


def measure(folder: Path, width: int, height: int, intrinsics: list[list[float]], repeats: int) -> dict[str, Any]:
    def load(name: str, shape: tuple[int, ...]) -> torch.Tensor:
        return torch.from_numpy(numpy.fromfile(folder / name, numpy.float32)).reshape(shape).cuda()

    def load_image(name: str) -> torch.Tensor:
        return load(name, (1, 3, height, width)).permute(0, 2, 3, 1).contiguous()

    splats = {name: load(name, shape).requires_grad_() for name, shape in SHAPES.items()}
    camera = {"viewmats": torch.eye(4)[None].cuda(), "Ks": torch.tensor([intrinsics], dtype=torch.float32).cuda()}
    upstream = load_image("upstream")

    def draw(packed: bool) -> torch.Tensor:
        return gsplat.rasterization(**splats, **camera, width=width, height=height, packed=packed)[0]

    def differentiate(packed: bool) -> Any:
        return torch.autograd.grad(draw(packed), list(splats.values()), upstream)

    # gsplat draws colour and alpha alone, and gets the faster of its two layouts.
    with torch.no_grad():
        forward_s = min(median_time(partial(draw, packed), repeats) for packed in (False, True))
        squared_error = (draw(False) - load_image("image")).double().square().mean()
    both_s = min(median_time(partial(differentiate, packed), repeats) for packed in (False, True))

    def parts(gradient: dict[str, torch.Tensor]) -> list[torch.Tensor]:
        """Splits a gradient as cuda.GradientError does."""
        shape = torch.cat([gradient["quats"], gradient["scales"] * splats["scales"].detach()], dim=1)
        return [part.double() for part in (gradient["means"], shape, gradient["opacities"], gradient["colors"])]

    ours = parts({name: load(f"gradient_{name}", shape) for name, shape in SHAPES.items()})
    theirs = parts(dict(zip(SHAPES, differentiate(False), strict=True)))
    errors = [(a - b).norm() / b.norm() for a, b in zip(ours, theirs, strict=True)]
    torch.cuda.empty_cache()
    return {
        "peer_device": torch.cuda.get_device_name(),
        "peer_forward_s": forward_s,
        "peer_both_s": both_s,
        "peer_db": float(-10 * squared_error.log10()),
        "peer_gradient_error": float(torch.stack(errors).max()),
    }
