# 64-bit Windows with the mingw-w64 compiler that the caller names, run under Wine.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

# An unoptimised unity build has more sections than the usual object format can number.
set(CMAKE_CXX_FLAGS_INIT -Wa,-mbig-obj)
# conda-forge's cross compiler comes without the DLL of its threads library.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -static)
