# Linux on 64-bit Arm, under QEMU. Read by scripts/test-platform.

debian_packages=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross libstdc++6-arm64-cross qemu-user)
conda_platform=linux-aarch64
wheel_platform=aarch64-manylinux_2_36
site_packages=$target/lib/python$version/site-packages
install_options=(--compile-bytecode) # Far quicker here than under emulation.
# The tests of Ctrl-C allow a few seconds of processor time, which emulation uses up. QEMU 7 aborts
# when the forked child of a process with threads starts a thread.
pytest_options=(-k "not ctrl_c and not forked_child")

compiler=aarch64-linux-gnu-gcc
build_variables=(
    _PYTHON_HOST_PLATFORM=linux-aarch64
    SETUPTOOLS_EXT_SUFFIX=".cpython-${version/./}-aarch64-linux-gnu.so"
    CC="ccache $compiler"
    CFLAGS="-I'$target/include/python$version' -DNDEBUG"
    LDSHARED="$compiler -shared"
)

# The core of AWS Graviton2 and Ampere Altra: NEON, and no SVE. Numba must be told, since under
# QEMU it would read the host's /proc/cpuinfo.
export QEMU_CPU=neoverse-n1 NUMBA_CPU_NAME=neoverse-n1 NUMBA_CPU_FEATURES=+neon
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu NUMBA_CACHE_DIR=$work/numba
export CONDA_OVERRIDE_GLIBC=2.36

prepare() {
    # With -0, sys.executable is this script, so Python can start another Python.
    cat >"$target/bin/emulated" <<END
#!/bin/sh
exec qemu-aarch64 -0 "\$0" "$target/bin/python$version" "\$@"
END
    chmod +x "$target/bin/emulated"
}

target_python() { "$target/bin/emulated" "$@"; }

check() { "$host/bin/python" platforms/check_neon.py "$site_packages/fastclust" "$NUMBA_CACHE_DIR"; }
