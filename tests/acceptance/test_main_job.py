from tests.support.main_job import do_the_main_job


def test_a_briefed_agent_files_a_task_and_gets_its_own_follow_up_back(shared):
    do_the_main_job(shared)
