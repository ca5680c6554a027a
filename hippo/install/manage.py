"""Runs `hippo hooks install`, `uninstall` and `status` for git, CI and agent targets."""

from collections.abc import Sequence
from dataclasses import dataclass

from hippo import agents
from hippo.errors import HippoError
from hippo.guard.fix_index import FixIndex
from hippo.index.view import View
from hippo.install import agent, agents_md, ci_job, git_hook, project_hooks
from hippo.install.state import Hook

TARGETS = ("git", *ci_job.PATHS, agents_md.TARGET, *agents.NAMES)


@dataclass(frozen=True)
class Hooks:
    """The result of a `hippo hooks` or `hippo mcp` action, with one entry for each target."""

    hooks: tuple[Hook, ...]


def _index_fixes(view: View) -> None:
    """Build the index of fixes now, so that the first stop hook does not wait for it."""
    repo = view.store.repo_if_any
    if repo and repo.head and view.store.is_set_up:
        FixIndex(view, view.commits).refresh()


def _for_agent(view: View, action: str, name: str, tools: bool | None) -> Hook:
    if action == "status":
        return agent.status(agents.get_agent(name))
    if action == "uninstall":
        return agent.uninstall(agents.get_agent(name))
    result = agent.install(agents.get_agent(name), tools)
    _index_fixes(view)
    return result


def _for_project(view: View, action: str, names: Sequence[str]) -> dict[str, Hook]:
    """Run the action on the repository's own settings. Every change is computed before any is written."""
    chosen = list(map(agents.get_agent, names))
    for each in chosen:
        project_hooks.require_support(each)
    root = view.store.repo.root
    plans = [{} if action == "status" else project_hooks.plan(action, each, root) for each in chosen]
    results = {
        each.name: project_hooks.carry_out(plan, each, root) for each, plan in zip(chosen, plans, strict=True)
    }
    if action == "install":
        _index_fixes(view)
    return results


def _surveyed(view: View, name: str) -> Hook:
    """Return an agent's status. An error becomes advice, so that it does not hide the other targets."""
    try:
        return _for_agent(view, "status", name, None)
    except HippoError as error:
        return Hook(name, "manual", str(agents.get_agent(name).setup().settings), advice=error.message)


def _one(view: View, action: str, target: str, source: str | None) -> Hook:
    """Run the action for the git hook, a CI job or AGENTS.md."""
    store = view.store
    if target == agents_md.TARGET:
        return agents_md.apply_action(store, action)
    if target != "git":
        return ci_job.apply_action(store, action, target, source)
    if action == "install":
        # Built now, so that the first commit does not wait for it.
        FixIndex(view, view.commits).refresh()
        return git_hook.install(store.repo)
    if action == "uninstall":
        return git_hook.uninstall(store.repo)
    return git_hook.status(store.repo)


def _survey_project(view: View) -> list[Hook]:
    """Return the status of whatever the repository's agent settings and AGENTS.md hold of hippo's."""
    root = view.store.repo.root
    found = [project_hooks.survey(agents.get_agent(name), root) for name in agents.NAMES]
    return list(filter(None, [*found, agents_md.survey(view.store)]))


def _survey_all(view: View) -> Hooks:
    users = [_surveyed(view, name) for name in agents.NAMES]
    if not view.store.repo_if_any:
        return Hooks(tuple(users))
    in_repo = [_one(view, "status", target, None) for target in ("git", *ci_job.PATHS)]
    return Hooks((*in_repo, *users, *_survey_project(view)))


def manage_hooks(
    view: View, action: str, targets: Sequence[str], source: str | None, tools: bool | None, *, project: bool
) -> Hooks:
    """Run `install`, `uninstall` or `status` for each target. `status` with no target reports on all."""
    targets = list(dict.fromkeys(map(agents.normalise_agent_name, targets)))
    if action not in ("install", "uninstall", "status"):
        raise HippoError(f"{action!r} cannot be done to a hook", "choose from install, uninstall, status")
    if set(targets) - set(TARGETS) or not (targets or action == "status"):
        raise HippoError(
            f"cannot {action} {', '.join(targets) or 'nothing'}", f"choose from {', '.join(TARGETS)}"
        )
    if source and ci_job.PATHS.keys().isdisjoint(targets):
        raise HippoError("a source is for a CI job", "give it with --github or --gitlab")
    plugins = [name for name in targets if name in agents.NAMES and agents.get_agent(name).setup().plugin]
    if tools is not None and not plugins:
        raise HippoError(
            "only the OpenCode and dsh plugins have tools", "give it with --agent opencode or --agent dsh"
        )
    names = [name for name in targets if name in agents.NAMES]
    if project and targets and not names:
        raise HippoError("--project is for an agent's hooks", "give it with --agent")
    if project and tools is not None:
        raise HippoError("a project's plugin offers no tools", "leave out --tools and --no-tools")
    if not targets and not project:
        return _survey_all(view)
    targets = targets or list(project_hooks.PATHS)
    results = _for_project(view, action, names or targets) if project else {}
    for target in targets:
        if target not in agents.NAMES:
            results[target] = _one(view, action, target, source)
        elif not project:
            results[target] = _for_agent(view, action, target, tools)
    return Hooks(tuple(results[target] for target in targets))
