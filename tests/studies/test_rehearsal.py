from earnest.studies.rehearsal import rehearse


def test_the_rehearsal_gets_through_each_common_design():
    result = rehearse()
    tried = [found for each in result.badges for found in (each, *each.beside)]
    fitted = {each.method for each in tried if each.verdict != "untestable"}
    assert fitted == {"placebo", "vote", "arrival", "launch"}
    assert any(result.paper_methods.values())
