"""What every driver must do with its real host. A worker runs this as a target's own test, on the sample."""

from hostgate.core.turn import Call, Question, Setup

PROMPT = "--tables from a 'scanned' PDF invoice, \"naïve\" $HOME `id`"
QUESTION = Question(PROMPT, (Call("skill_search", {"query": PROMPT}),))


def test_driver(lab):
    installation = lab.job.installation
    assert installation.version[0].isdigit()
    assert lab.control().injected == ""

    first = lab.ask_here(QUESTION, Setup({"mode": "on_demand"}))
    assert (first.completed, first.doubt, first.injected) == (True, "", "")
    assert "skill library" in first.tool("skill_search").description
    (call,) = first.calls_to("skill_search")
    assert (call.arguments, call.failed, "Okapi Ledger" in call.result) == ({"query": PROMPT}, False, True)
    assert lab.rig.settings() == lab.rig.wanted_settings()

    second = lab.rig.ask(Question("And then?"), first.outcome.conversation)
    assert (second.completed, second.injected, second.calls) == (True, "", ())
    assert any(PROMPT in message.text for message in second.requests[0].messages)

    if not installation.lacks:
        lab.rig.configure(Setup({"mode": "auto"}))
        auto = lab.rig.ask(QUESTION)
        assert ("Okapi Ledger" in auto.injected, auto.tool("skill_search")) == (True, None)
    lab.discard()
