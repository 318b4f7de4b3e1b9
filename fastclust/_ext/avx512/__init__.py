"""The Cython modules, built for x86-64 with AVX-512 (F, BW, DQ, VL and VNNI)."""
