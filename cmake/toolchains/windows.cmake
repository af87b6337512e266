# 64-bit Windows with Debian's mingw-w64, run under Wine.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

# An unoptimised unity build has more sections than the usual object format can number.
set(CMAKE_CXX_FLAGS_INIT -Wa,-mbig-obj)
