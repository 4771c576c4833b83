"""What cases work with: a rig, and the sharing of turns and installs that makes a run fast.

Sharing must not change a verdict. So a host that starts anew for each turn also gets its home restored for each,
and a red cell never passes its profile on. Under `--fresh` nothing but the control outlives a cell.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from hostgate.api.registry import HOSTS, SUITES
from hostgate.api.suite import Backstage, Probe
from hostgate.core.errors import MachineError, NotRunError, PluginError
from hostgate.core.model import Json
from hostgate.core.secrets import Secrets
from hostgate.core.text import excerpt
from hostgate.core.turn import Question, Setup, Turn
from hostgate.core.upstream import MODEL, route
from hostgate.recorder.live import LiveModel
from hostgate.recorder.proxy import RefusingProxy
from hostgate.recorder.reading import Baseline
from hostgate.recorder.relay import RelayLink
from hostgate.recorder.server import Recorder
from hostgate.recorder.serving import Servers
from hostgate.run.job import Job
from hostgate.run.suites import suite_configs
from hostgate.run.worker.controls import shared_control
from hostgate.run.worker.rig import Rig, Snapshot
from hostgate.system.cache import cache_root
from hostgate.system.profile import Profile

P = ParamSpec("P")
T = TypeVar("T")

DEFAULT_SETUP = Setup()
LIVE_STEPS_EXPECTED = 3  # a search for the tool, the call and the reply
_PLAIN_PROBE = Probe(Question("Please confirm that you can read this message."), DEFAULT_SETUP)


class Lab:
    def __init__(self, job: Job, rig: Rig, backstage: Backstage, configs: dict[str, Any]) -> None:
        self.job, self.rig, self.backstage, self.configs = job, rig, backstage, configs
        probes = (SUITES[name].probe(config) for name, config in configs.items())
        self.probe = next(filter(None, probes), _PLAIN_PROBE)
        self.live = bool(job.live_model)
        self._results: dict[str, tuple[Any, list[Turn]]] = {}
        self._snapshot: Snapshot | PluginError | None = None
        self._borrowed: list[Turn] = []  # turns of earlier cells that the present cell relies on
        self._first_turn = 0
        self._shareable = False  # the rig holds a clean install that other cases may go on using
        self._asked_here: dict[str, Turn] = {}  # on this profile, since its settings were written
        self._last_scenario = ""

    @cached_property
    def _control(self) -> Turn:
        question = Question(self.probe.question.prompt)
        turn = shared_control(self.job, self.rig.host.dialect, question, lambda: self.empty().ask(question))
        self.rig.baseline = Baseline.of(self.rig.host.dialect, turn.requests, turn.question.prompt)
        return turn

    def control(self) -> Turn:
        """The probe's prompt on the bare host. It is what "injected" and "added" are measured against."""
        if not self._control.completed:
            output = excerpt(self._control.outcome.output, 2000)
            raise MachineError(f"The host fails without the plugin, so nothing can be said about the plugin.\n{output}")
        return self._control

    def ask(self, question: Question, setup: Setup = DEFAULT_SETUP) -> Turn:
        """One turn on a clean install. An equal turn is asked once in a run."""
        return self.once(Lab.ask_here, question, setup)

    def ask_here(self, question: Question, setup: Setup = DEFAULT_SETUP) -> Turn:
        """As `ask`, and the rig still holds the profile that the turn ran on, so a scenario can go on from there."""
        same_setup = self._shareable and self.rig.setup == setup
        if same_setup and (turn := self._asked_here.get(repr(question))):
            self._borrowed.append(turn)
            return turn
        going_on = self._shareable and self.rig.persistent and not setup.cold
        if going_on and not same_setup:
            self._asked_here.clear()
            self.rig.configure(setup)
        if not (going_on and self.rig.persistent):  # a host that must start anew also gets a clean home
            self.installed().configure(setup)
        self._last_scenario = ""
        self._asked_here[repr(question)] = turn = self.rig.ask(question)
        self._shareable = turn.completed and not setup.cold
        self._results.setdefault(_key(Lab.ask_here, (question, setup), {}), (turn, [turn]))
        return turn

    def trials(self, prompt: str, setup: Setup = DEFAULT_SETUP) -> list[Turn]:
        """The live model's answers, `--repeat` of them, each asked anew. Fewer if the budget ran out."""
        return self.once(Lab._trials, Question(prompt, live=True), setup)

    def _trials(self, question: Question, setup: Setup) -> list[Turn]:
        turns: list[Turn] = []
        with suppress(NotRunError):
            while len(turns) < self.job.repeat:
                self._asked_here.pop(repr(question), None)
                turns.append(self.ask_here(question, setup))
        return turns

    def _take(self, snapshot: Snapshot | None) -> Rig:
        self.discard()
        self.rig.reset(snapshot)
        return self.rig

    def empty(self) -> Rig:
        """The rig with a bare host in a new home, for a scenario's own use."""
        return self._take(None)

    def installed(self) -> Rig:
        """The rig with the plugin just installed and not yet configured, for a scenario's own use."""
        if isinstance(self._snapshot, PluginError):
            raise self._snapshot
        if self._snapshot:
            return self._take(self._snapshot)
        try:
            self.empty().install(self.job.artifact)
        except PluginError as error:
            self._snapshot = error
            raise
        if not self.job.fresh:
            self._snapshot = self.rig.snapshot()
        return self.rig

    def once(self, scenario: Callable[Concatenate["Lab", P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a scenario, or give what it gave an earlier cell."""
        key = _key(scenario, args, kwargs)
        if key not in self._results:
            first, borrowed = len(self.rig.turns), len(self._borrowed)
            result: T | PluginError
            try:
                result = scenario(self, *args, **kwargs)
                self._last_scenario = key
            except PluginError as error:
                result = error
            self._results[key] = result, [*self._borrowed[borrowed:], *self.rig.turns[first:]]
        result, turns = self._results[key]
        self._borrowed += turns
        if isinstance(result, PluginError):
            raise result
        return cast(T, result)

    def resume(self, scenario: Callable[Concatenate["Lab", P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """As `once`, and the rig is as the scenario left it. The scenario runs again if the rig has moved on."""
        key = _key(scenario, args, kwargs)
        if key != self._last_scenario:
            self._results.pop(key, None)
        result = self.once(scenario, *args, **kwargs)
        self._last_scenario = ""
        return result

    def discard(self) -> None:
        """Let no later case use the rig's present profile."""
        self._shareable, self._last_scenario = False, ""
        self._asked_here.clear()

    def end_cell(self) -> list[Turn]:
        """The turns that the cell asked or relied on."""
        used = {id(turn) for turn in (*self._borrowed, *self.rig.turns[self._first_turn :])}
        self._borrowed, self._first_turn = [], len(self.rig.turns)
        if self.job.fresh:
            self._results.clear()
            self._snapshot = None
        return [turn for turn in self.rig.turns if id(turn) in used]


def _key(scenario: Callable[..., object], args: tuple[object, ...], kwargs: Json) -> str:
    return repr((scenario.__module__, scenario.__qualname__, args, kwargs))


@contextmanager
def open_lab(job: Job) -> Iterator[Lab]:
    host, configs = HOSTS[job.host.driver], suite_configs(job.target, job.host.driver)
    with ExitStack() as stack:
        servers = stack.enter_context(Servers())
        secrets = Secrets()
        links = {
            name: RelayLink(job.relay, route(job.host.label, name), secrets.plant())
            for name in (*job.backends, MODEL)
            if job.relay
        }
        model = links.pop(MODEL, None)
        backstage = Backstage(job.folder / "fixtures", servers, secrets, job.keep, job.environ, links, job.tell)
        backstage.folder.mkdir()
        defaults: Json = {}
        for name, config in configs.items():
            defaults |= stack.enter_context(SUITES[name].stage(config, backstage))
        recorder = Recorder(
            servers, host.dialect, LiveModel(model, job.live_model) if model and job.live_model else None
        )
        speed = None if job.fresh else cache_root() / "speed" / f"{job.host.driver}-{job.installation.version}"
        if speed:
            speed.mkdir(parents=True, exist_ok=True)
        model_key = model.key if model else secrets.plant()
        timeout = job.config.timeout + LIVE_STEPS_EXPECTED * job.live_timeout
        profile = Profile(
            job.folder / "profile", job.installation, recorder.url, model_key, timeout, speed, live=bool(job.live_model)
        )
        rig = Rig(job, host, profile, recorder, RefusingProxy(servers), secrets, defaults)
        stack.callback(rig.stop, grace=0)  # every cell has been judged by now
        yield Lab(job, rig, backstage, configs)
