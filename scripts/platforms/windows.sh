# Windows on x86-64, under Wine. Read by scripts/test-platform.

debian_packages=(gcc-mingw-w64-x86-64-win32 wine wine64)
conda_platform=win-64
wheel_platform=x86_64-pc-windows-msvc
site_packages=$target/Lib/site-packages
install_options=()
pytest_options=()

compiler=x86_64-w64-mingw32-gcc
build_variables=(
    _PYTHON_HOST_PLATFORM=win-amd64
    SETUPTOOLS_EXT_SUFFIX=".cp${version/./}-win_amd64.pyd"
    CC="ccache $compiler"
    CFLAGS="-I'$target/include' -DNDEBUG -D_UCRT"
    LDSHARED="$compiler -shared -s -specs='$work/ucrt.specs' '$target/python${version/./}.dll'"
)

export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" # No .NET, no browser.
export LC_ALL=C.UTF-8 # Wine spells file names in the locale's encoding.

prepare() {
    # Debian's MinGW links with the old C runtime unless told to use Python's, the UCRT.
    "$compiler" -dumpspecs | sed s/-lmsvcrt/-lucrt/g >"$work/ucrt.specs"
    [[ -d $WINEPREFIX/dosdevices/unc/server/share ]] || wine winecfg -v win10
    mkdir -p "$WINEPREFIX/dosdevices/unc/server/share" # Programs see it as \\server\share.
    # Dependencies written in Rust import this part of Windows 10, which Wine 8 lacks.
    "$compiler" -shared -x c - -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<END
#include <windows.h>
#include <ntsecapi.h>
BOOL ProcessPrng(BYTE *data, SIZE_T size) { return RtlGenRandom(data, size); }
END
}

target_python() {
    local overrides="ucrtbase=n,b" # Microsoft's C runtime: Wine's lacks functions that NumPy calls.
    overrides+=";wbemprox="        # Wine aborts when Python's `platform` asks WMI; it has a fallback.
    overrides+=";explorer.exe="    # Wine's desktop would hold a child process's pipes open.
    overrides+=";winedbg.exe="     # A crash is to end the run, not to wait in a debugger.
    # Python does not start under Wine if a standard stream is a Unix file; pipes will do.
    : | WINEDLLOVERRIDES=$overrides WINEPATH=$target/Library/bin wine "$target/python.exe" "$@" 2>&1 | cat
}

check() {
    "$host/bin/python" platforms/check_imports.py "$site_packages/fastclust"
    FASTCLUST_SHARE='\\server\share' target_python -m pytest --quiet platforms/test_jobs.py
}
