"""What the gate is asked to compare."""

from __future__ import annotations

from typing import NamedTuple

from kbcheck.fleet.workspace import Workspace


class GateRequest(NamedTuple):
    """Paths are as typed. By default HEAD is compared with the working tree."""

    root: str | None = None  # None takes the fleets near the current directory, or else all of them
    base: str | None = None  # the control is its merge base with the candidate
    head: str | None = None
    staged: bool = False
    gold: tuple[str, ...] = ()
    strict: bool = False
    hook: bool = False  # with no `head`, what is staged
    accept: str | None = None  # the reason to record the present regressions with
    include_private: bool = False
    use_cache: bool = True
    config: str | None = None
    quick: bool = False  # the same verdict and lists, but a result that passes may lack scores to plot
    is_first_push: bool = False  # `head` is all new to the remote, so there is no control
    pushed_ref: str = ""  # the branch or tag that `head` is being pushed as

    def open_workspace(self) -> Workspace:
        return Workspace(
            self.root or ".",
            include_private=self.include_private,
            use_cache=self.use_cache,
            config=self.config,
        )
