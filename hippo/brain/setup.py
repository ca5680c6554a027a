"""The methods of `Brain` that set up a repository and change its settings."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from hippo import times
from hippo.brain.base import Base

if TYPE_CHECKING:
    from hippo.history.learn import Started
    from hippo.settings_editor import Configuration, SettingChange
    from hippo.setup import Initialised


class SetupMethods(Base):
    """Adds the set-up methods to `Brain`."""

    def is_set_up(self) -> bool:
        return self._run(lambda view: view.store.is_set_up)

    def init(self, *, notes_dir: str | None = None, entry_note: str | None = None) -> Initialised:
        from hippo.setup import init

        return self._run(lambda view: init(view.store, notes_dir, entry_note))

    def start(self, *, transcripts: bool = False) -> Started:
        """With `transcripts`, this machine's agent history is indexed too."""
        from dataclasses import replace

        from hippo.context.first_look import take_first_look
        from hippo.context.warm_up import HistoryIndexes
        from hippo.history.learn import start

        started = self._run(lambda view: start(view, times.now(), transcripts=transcripts))
        self._run(lambda view: HistoryIndexes(view).refresh())
        return replace(started, overview=self._run(lambda view: take_first_look(view, times.now())))

    def config(self, key: str | None = None) -> Configuration:
        from hippo.settings_editor import show_settings

        return self._run(lambda view: show_settings(view.store, key))

    def configure(
        self,
        action: str,
        key: str,
        value: Any = None,
        *,
        confirm: Callable[[SettingChange], bool] | None = None,
    ) -> SettingChange:
        """`action` is set, unset, add or remove. `confirm` is shown the change before it is written."""
        from hippo.settings_editor import change_setting

        return self._run(lambda view: change_setting(view.store, action, key, value, confirm))
