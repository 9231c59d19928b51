import earnest
from earnest.effort.jet import gibbs, shards
from earnest.options.effort import EffortOptions
from earnest.simulate import simulate_community
from earnest.studies.rehearsal import rehearse, rehearse_sweep


def test_the_rehearsal_gets_through_each_common_design():
    result = rehearse()
    tried = [found for each in result.badges for found in (each, *each.beside)]
    fitted = {each.method for each in tried if each.verdict != "untestable"}
    assert fitted == {"placebo", "vote", "arrival", "launch"}
    assert any(result.paper_methods.values())


def test_the_rehearsed_sweep_is_the_one_that_a_run_needs():
    forum = simulate_community(holders=20, threshold=12, action="answer", text=True).community
    earnest.contribution_effort(forum, sweeps=8, chains=1)
    functions = gibbs.scatter, gibbs.sweep, shards._record
    needed = [list(each.signatures) for each in functions]
    rehearse_sweep(EffortOptions())
    assert [each.signatures for each in functions] == needed
