"""The stages. Each one's parameters name the stages and inputs that it reads.

In order, they are in `seeing`, `tracing`, `judging`, `adding` and `measuring`. `pipeline/plans.py`
says which function goes by which name for a given photo and settings.
"""
