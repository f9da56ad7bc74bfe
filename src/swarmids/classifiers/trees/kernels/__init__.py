"""Compiled code that grows and runs trees on binned records.

Numba's cache notices a change only in a kernel's own file. So a file whose kernels call into others
here ends with a digest of those, which a test keeps current.
"""
