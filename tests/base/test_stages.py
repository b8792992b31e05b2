from napari_av.base.stages import Memory, Plan


def run(memory, name, **inputs):
    ran = []
    plan = Plan({"double": double, "total": total, "sum": "total"}, inputs)
    return memory.get(plan, name, ran.append), ran


def double(a):
    return 2 * a


def total(double, b):
    return double + b


def test_a_stage_runs_again_only_when_what_it_reads_has_changed():
    memory = Memory()
    assert run(memory, "sum", a=1, b=5, unread=0) == (7, ["double", "total"])
    assert run(memory, "sum", a=1, b=5, unread=1) == (7, [])
    assert run(memory, "sum", a=1, b=6) == (8, ["total"])
    assert run(memory, "sum", a=1, b=5) == (7, [])
    assert run(memory, "sum", a=2, b=5) == (9, ["double", "total"])


def test_a_value_that_was_put_spares_all_before_it():
    memory = Memory()
    memory.put(Plan({"double": double, "total": total}, {"a": 1, "b": 5}), "total", 70)
    assert run(memory, "total", a=1, b=5) == (70, [])
    assert run(memory, "total", a=3, b=5) == (11, ["double", "total"])
