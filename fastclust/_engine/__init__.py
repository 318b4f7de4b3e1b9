"""The unchecked loops that several kernels and methods share. Callers check their input first."""
