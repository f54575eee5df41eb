"""Puts a draft at each model call of production jobs, to see where it would act otherwise."""
