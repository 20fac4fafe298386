import pytest


@pytest.mark.parametrize("name", ["webgpu", "webgl2"])
def test_later_questions_read_nothing_and_get_numpys_integers(in_worker, name):
    async def questions(name):
        from support.kept_cases import check_questions

        await check_questions(name, "file")

    in_worker(questions, name=name)
