"""Checks the programs that hippo runs, and those that run hippo."""

import shlex

from hippo import files
from hippo.errors import HippoError
from hippo.git.locate import NoRepository
from hippo.install.state import Health
from hippo.model import Model, ModelError
from hippo.model_programs.choice import choose_model, choose_reviewer, why_no_model
from hippo.reports.doctor.context import DoctorContext
from hippo.reports.doctor.verdict import Verdict, join_verdicts, list_first_few, ok, problem, unset, warn
from hippo.search.semantic import switch
from hippo.store import Store


def _model_fault(model: Model, *, ping: bool) -> Verdict | None:
    """Return a warning if a model command is empty, is not found or, with `ping`, gives no reply."""
    setting, command = model.setting, model.command
    value = "PROGRAM" if setting == "model" else """'["PROGRAM"]'"""
    choose = f"name one with `hippo config set {setting} {value}`"
    if not (command and command[0].strip()):
        return warn(f"{setting} is empty", f"{choose}, or run `hippo config unset {setting}` for the default")
    if not files.find_program(command[0]):
        fault = f"{command[0]} is not on PATH, so nothing that needs {setting} can run"
        return warn(fault, f"install it, or {choose}")
    if ping:
        try:
            model.ask("ping", files.read_template("prompts/ping.md"), "Are you there?")
        except ModelError as error:
            return warn(f"{setting} gave no reply: {error.message}", f"sign in to it, or {choose}")
    return None


def _meaning_fault(store: Store) -> Verdict | None:
    """Return a warning if search by meaning is on and cannot work. This loads a local model, and runs no
    command.
    """
    try:
        if on := switch.read(store):
            switch.embedder_of(store, on)
    except HippoError as error:
        fault = f"search by meaning is on, but {error.message}"
        return warn(fault, f"{error.hint}; `hippo embed --off` switches it off")
    return None


def check_model(ctx: DoctorContext) -> Verdict:
    """Check the model, reviewer and embedding commands, and search by meaning."""
    user = ctx.store.user
    models, faults = [choose_model(user)], []
    if user.model_command is None and (reason := why_no_model(user)):
        models = []
        fix = (
            "install one, or run `hippo config set model ollama/NAME`; an agent's /hippo:dream needs neither"
        )
        faults.append(warn(f"{reason}, so there is no model", fix))
    if user.reviewer_command and user.reviewer_command != user.model_command:
        models.append(choose_reviewer(user))
    faults += [fault for model in models if (fault := _model_fault(model, ping=ctx.ping))]
    if user.embed_command and (fault := _model_fault(Model(user.embed_command, "embed_command"), ping=False)):
        faults.append(fault)
    if (not ctx.refusal or isinstance(ctx.refusal, NoRepository)) and (fault := _meaning_fault(ctx.store)):
        faults.append(fault)
    programs = ", ".join(dict.fromkeys(model.command[0] for model in models if model.command))
    return join_verdicts(
        faults, ok(f"{programs} replied" if ctx.ping else f"found {programs}; --model asks it for a word")
    )


def _broken(hook: Health) -> Verdict:
    option = "--git" if hook.target == "git" else f"--agent {hook.target}"
    fix = f"run `hippo hooks install {option}`" if hook.named else "put hippo on PATH"
    if hook.target == "codex":
        # The user's approval in Codex covers only the old command.
        fix += ", and approve the hooks again in Codex's /hooks"
    return problem(
        f"{hook.target}'s hook in {hook.path} runs {list_first_few(hook.missing)}, which is missing", fix
    )


def _broken_server(entry: Health) -> Verdict:
    again = ["hippo", "mcp", "install", "--client", entry.target]
    if entry.repo:
        again += ["--repo", entry.repo]
    fault = (
        f"{entry.target}'s MCP entry in {entry.path} runs {list_first_few(entry.missing)}, which is missing"
    )
    return problem(fault, f"run `{shlex.join(again)}`")


def check_hooks(ctx: DoctorContext) -> Verdict:
    """Check that the installed hooks and MCP entries can run, and that nothing outdated is left."""
    found, servers = ctx.installed.hooks(), ctx.installed.servers()
    faults = [_broken(hook) for hook in found if hook.missing]
    faults += [_broken_server(entry) for entry in servers if entry.missing]
    faults += [
        warn(f"{h.target}'s hooks in {h.path} do not run", h.hindrance.removesuffix("."))
        for h in found
        if h.hindrance
    ]
    faults += [
        warn(f"{entry.target}'s MCP entry in {entry.path} needs attention", entry.hindrance.removesuffix("."))
        for entry in servers
        if entry.hindrance
    ]
    faults += [warn(each.fault, each.fix) for each in ctx.installed.outdated()]
    absent = unset("`hippo hooks install --git --agent AGENT` adds them")
    targets = [f"{hook.target} (project)" if hook.project else hook.target for hook in found]
    targets += [f"{entry.target} ({'project ' if entry.project else ''}MCP)" for entry in servers]
    return join_verdicts(faults, ok(f"installed for {', '.join(targets)}") if targets else absent)
